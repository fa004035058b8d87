import { Hubbub, type OperationName } from "@hubbub/sdk";
import { untracked } from "@preact/signals";
import { isOffered, NOT_OFFERED } from "../lib/offered.ts";

/** Sends nothing that is closed, which also stops what the SDK does unasked, such as marks, typing and presence. */
export class Client extends Hubbub {
  protected override transmit(name: OperationName, fields: Record<string, unknown>, signal: AbortSignal) {
    return untracked(() => isOffered(name)) ? super.transmit(name, fields, signal) : Promise.reject(NOT_OFFERED);
  }
}
