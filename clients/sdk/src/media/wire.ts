export interface Attachment {
  media_id: string;
  type: string;
  url: string;
  preview_url: string | null;
  thumbnail_url: string | null;
  manifest_url: string | null;
  thumbhash: string | null;
  width: number | null;
  height: number | null;
  duration_ms: number | null;
  waveform: number[] | null;
  mime_type: string;
  size_bytes: number;
  file_name: string | null;
}

export interface Upload {
  media_id: string;
  status: "processing" | "completed" | "failed";
  failure: string | null;
  attachment: Attachment | null;
}
