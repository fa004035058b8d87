import { Hubbub, type OperationName } from "@hubbub/sdk";
import { untracked } from "@preact/signals";
import { isOffered, knowsOffer, NOT_OFFERED, offerKnown } from "../lib/offered.ts";

/** Sends nothing that is closed, which also stops what the SDK does unasked, such as marks, typing and presence. */
export class Client extends Hubbub {
  protected override async transmit(name: OperationName, fields: Record<string, unknown>, signal: AbortSignal) {
    if (name !== "server.get" && !knowsOffer.peek()) await offerKnown;
    if (!untracked(() => isOffered(name))) throw NOT_OFFERED;
    return super.transmit(name, fields, signal);
  }
}
