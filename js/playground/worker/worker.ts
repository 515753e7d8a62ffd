// Answers the page's requests, so that a long text never holds up typing.

import type { Request } from "../protocol.js";
import { answer } from "./answer.js";

self.onmessage = ({ data }: MessageEvent<Request>) => postMessage(answer(data));
postMessage("ready");
