// The page's side of the worker. Stopping ends the worker, so no earlier check can answer late.

import { fromBase64 } from "./base64";
import type { About, Answer, FromWorker, Progress, Request } from "./messages";

export interface Listener {
  about(about: About): void;
  progress(progress: Progress): void;
  answer(answer: Answer): void;
}

export class Verifier {
  #worker: Worker | undefined;
  #busy = false;
  readonly #script: string;

  /** `script` and `archive` are in base64. */
  constructor(
    script: string,
    private readonly archive: string,
    private readonly listener: Listener,
  ) {
    this.#script = URL.createObjectURL(new Blob([fromBase64(script)], { type: "text/javascript" }));
    this.#worker = this.#start();
  }

  get busy(): boolean {
    return this.#busy;
  }

  check(request: Request): void {
    this.stop();
    this.#busy = true;
    this.#worker ??= this.#start();
    this.#worker.postMessage(request);
  }

  stop(): void {
    if (this.#busy) this.#end();
  }

  #end(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#busy = false;
  }

  #start(): Worker {
    const worker = new Worker(this.#script);
    const receive = (message: FromWorker) => {
      if (worker === this.#worker) this.#receive(message);
    };
    worker.onmessage = ({ data }) => receive(data);
    worker.onerror = ({ message }) => receive({ crash: message ?? "it did not start" });
    worker.postMessage({ archive: this.archive });
    return worker;
  }

  #receive(message: FromWorker): void {
    if ("about" in message) {
      this.listener.about(message.about);
    } else if ("progress" in message) {
      this.listener.progress(message.progress);
    } else if ("answer" in message) {
      this.#busy = false;
      this.listener.answer(message.answer);
    } else {
      this.#end();
      const remedy = "Choose the file again, or use `idkmesh-ledger verify-chain`.";
      const cause = `The verifier stopped: ${message.crash.replace(/\.$/, "")}. ${remedy}`;
      this.listener.answer({ status: "unknown", causes: [cause] });
    }
  }
}
