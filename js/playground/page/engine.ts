// The page's side of the worker.

import type { Answer, Request } from "../protocol.js";
import workerPath from "../worker/worker.ts?worker&url";

interface Listener {
  onAnswer(answer: Answer): void;
  /** Whether what is shown is older than the last request. */
  onBusy(isBusy: boolean): void;
  onFailure(): void;
}

/** A worker that starts from a blob is bound by the page's content security policy. */
function startWorker(): Worker {
  const source = `import ${JSON.stringify(new URL(workerPath, location.href))};`;
  const blob = new Blob([source], { type: "text/javascript" });
  return new Worker(URL.createObjectURL(blob), { type: "module" });
}

/** Has one request under way at a time. Of those that come meanwhile, only the last is sent. */
export class Engine {
  readonly #worker = startWorker();
  readonly #listener: Listener;
  #isIdle = false;
  #waiting: Request | undefined;

  constructor(listener: Listener) {
    this.#listener = listener;
    this.#worker.onerror = () => listener.onFailure();
    this.#worker.onmessage = ({ data }: MessageEvent<Answer | "ready">) => {
      this.#sendWaiting();
      if (data !== "ready") listener.onAnswer(data);
      listener.onBusy(!this.#isIdle);
    };
  }

  ask(request: Request): void {
    this.#waiting = request;
    if (!this.#isIdle) return;
    this.#sendWaiting();
    this.#listener.onBusy(true);
  }

  #sendWaiting(): void {
    this.#isIdle = !this.#waiting;
    if (this.#waiting) this.#worker.postMessage(this.#waiting);
    this.#waiting = undefined;
  }
}
