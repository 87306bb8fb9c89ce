"""A scripted model on the loopback address, in the format of OpenAI's chat completions."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from .bench import Files, Project


def reply(files: Files) -> str:
    return "".join(f"{path}\n```\n{text}```\n" for path, text in files.items())


@contextmanager
def serving(project: Project, replies: Sequence[str]) -> Iterator[list[int]]:
    """Points the project at the server, and gives the size of each request that comes."""
    sizes: list[int] = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["content-length"]))
            message = {"role": "assistant", "content": replies[min(len(sizes), len(replies) - 1)]}
            sizes.append(len(request))
            streams = json.loads(request).get("stream")
            choice = {
                "index": 0,
                "delta" if streams else "message": message,
                "finish_reason": "stop",
            }
            usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
            body = json.dumps({"id": "1", "model": "gpt-4o", "choices": [choice], "usage": usage})
            self.send_response(200)
            self.send_header("content-type", "text/event-stream" if streams else "application/json")
            self.end_headers()
            self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, key = f"http://127.0.0.1:{server.server_port}/v1", "sk-made-up-for-the-benchmark"
        urls = ["OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_API_ENDPOINT"]
        project.variables |= dict.fromkeys(urls, url) | {"OPENAI_API_KEY": key, "OPENAI_KEY": key}
        yield sizes
        server.shutdown()
