import { StatusError } from "./errors.js";
import { compile } from "./generated/core-wasm.js";
import { type Exports, loader, type Native } from "./native.js";
import type { Recovery } from "./types.js";

type CoreExports = Exports<
  | `repair${"" | "_all" | "_lists" | "_admit"}`
  | `recovery_${"new" | "is_complete"}`
  | `live_${"new" | "admit" | "feed" | "is_complete" | "violation" | "set_ended" | "recovery"}`,
  "live" | "recovery"
>;

export type Core = Native<CoreExports>;

export const core: () => Core = /* @__PURE__ */ loader<CoreExports>(compile);

/** Throws if the module found the status too low, and said so in `complaint`. */
export function required(recovery: Recovery, complaint: string): Recovery {
  if (complaint) throw new StatusError(complaint, recovery);
  return recovery;
}
