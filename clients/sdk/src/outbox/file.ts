import type { ErrorDetails } from "../errors.ts";
import type { Attachment } from "../generated/types.ts";

/** How a draft or an unsent message names one of its files. */
export interface FileRef {
  readonly file_id: string;
  readonly name: string;
  readonly type: string;
}

export interface LocalFile {
  readonly file: File;
  /** From 0 to 1, at which the server is processing it. Null while it is not going up. */
  readonly sent: number | null;
  readonly attachment: Attachment | null;
  readonly error: ErrorDetails | null;
}
