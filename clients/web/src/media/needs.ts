export const TO_UPLOAD = ["media.upload", "media.status"] as const;
