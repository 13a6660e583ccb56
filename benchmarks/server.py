"""Clients that use `umt serve` at once, on 127.0.0.1. It reads the server's memory from /proc.

    python benchmarks/server.py MODEL TEXT [--clients 8] [--seconds 60]

TEXT is in the model's first language. Each request has a number of its own, which must come back.
Last, one client goes on while another sends the longest text that is allowed.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from umtkit.files import read_json, read_lines
from umtkit.serve.parameters import MOST_CHARACTERS

ANSWERS = {"/translate": "translatedText", "/doubts": "document"}
READINGS = 6


def client(address: str, given: argparse.Namespace, own: int) -> list[tuple[float, bool]]:
    """Each request's seconds, and whether its answer was its own."""
    source, target = read_json(given.model / "model.json")["languages"]
    lines, connection, found = list(read_lines(given.text)), HTTPConnection(address), []
    path, end = list(ANSWERS)[own % 2], time.monotonic() + given.seconds
    for number in count(own, given.clients):
        if (started := time.monotonic()) > end:
            break
        mark = f"id{number}x"
        body = {"q": f"{lines[number % len(lines)]} {mark}", "source": source, "target": target}
        connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        answer = json.load(connection.getresponse()).get(ANSWERS[path], "")
        found.append((time.monotonic() - started, re.findall(r"id\d+x", answer) == [mark]))
    return found


def beside_a_long_request(address: str, given: argparse.Namespace) -> tuple[float, float]:
    """Give the seconds of a long request, and those of the slowest short one meanwhile."""
    source, target = read_json(given.model / "model.json")["languages"]
    lines = list(read_lines(given.text))

    def timed(text: str) -> float:
        started, connection = time.monotonic(), HTTPConnection(address)
        body = json.dumps({"q": text, "source": source, "target": target})
        connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
        json.load(connection.getresponse())["translatedText"]
        return time.monotonic() - started

    with ThreadPoolExecutor(1) as pool:
        long, slowest = pool.submit(timed, " ".join(lines)[:MOST_CHARACTERS]), 0.0
        while not long.done():
            slowest = max(slowest, timed(lines[0]))
    return long.result(), slowest


def megabytes(process: int) -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024 // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()
    command = [sys.executable, "-m", "umtkit", "serve", "--model", given.model, "--port", "0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    try:
        address = urlsplit(server.stdout.readline().split()[-1]).netloc
        with ThreadPoolExecutor(given.clients) as pool:
            clients = [pool.submit(client, address, given, own) for own in range(given.clients)]
            memory = []
            for _ in range(READINGS):
                time.sleep(given.seconds / READINGS)
                memory.append(megabytes(server.pid))
        seconds, right = zip(*(own for done in clients for own in done.result()), strict=True)
        long, slowest = beside_a_long_request(address, given)
    finally:
        server.terminate()
    print(f"{len(right):,} requests, of which {right.count(False)} failed or got another's text")
    print(f"seconds: {median(seconds):.2f} in the median, and {max(seconds):.2f} at most")
    print(f"MB, at even times: {memory}")
    print(f"seconds: {long:.2f} for the longest text, and {slowest:.2f} at most for others then")


if __name__ == "__main__":
    main()
