/** Cloudflare Workers have none before the compatibility date 2025-05-05. */
export const HAS_FINALIZERS = typeof FinalizationRegistry === "function";

/** A registry that calls `finalize` when an object is collected, if the host has such a thing. */
export function finalizer<T>(finalize: (held: T) => void): FinalizationRegistry<T> | undefined {
  return HAS_FINALIZERS ? new FinalizationRegistry(finalize) : undefined;
}
