import type { Unsubscribe } from "../util/emitter.ts";
import type { CallSnapshot } from "./snapshot.ts";

/** This client's part in one call. Subscribe to it as to the client itself. */
export interface Call {
  readonly callId: string;
  /** Empty for the test call. */
  readonly chatId: string;
  readonly state: CallSnapshot;
  readonly getSnapshot: () => CallSnapshot;
  readonly subscribe: (listener: () => void) => Unsubscribe;
  setMuted(muted: boolean): void;
  /** With `constraints`, such as a `deviceId` or `facingMode`, it changes camera. Rejects if the browser refuses. */
  setCamera(on: boolean, constraints?: MediaTrackConstraints): Promise<void>;
  setMicrophone(constraints: MediaTrackConstraints): Promise<void>;
  /** The screen is sent in the camera's place. Rejects if the person cancels the browser's picker. */
  setScreenSharing(on: boolean): Promise<void>;
  /** Hangs up at once, and never rejects. If the server cannot be told now, it is told later. */
  leave(): Promise<void>;
}
