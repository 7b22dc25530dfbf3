"""Two outside agents drain one pool, and add the work that they discover.

The job is to count the dishes on a menu. Whoever opens a section adds a task for each
part of it, and one more that waits for those and adds up their answers.

    ERRAND_TOKEN=... python3 examples/pool/pool.py
"""

import json
import os
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import Any

URL = os.environ.get("ERRAND_URL", "http://127.0.0.1:8420")
WORKSPACE = os.environ.get("POOL", "default")

SECTIONS = {"lunch": ["soups", "mains"], "dinner": ["grill", "desserts"]}
DISHES = {"soups": 3, "mains": 5, "grill": 4, "desserts": 2}

Task = dict[str, Any]


def call(path: str, body: dict[str, Any] | None = None, key: str = "") -> dict[str, Any]:
    """POST a body, or else GET. An empty reply gives an empty object."""
    headers = {
        "Authorization": "Bearer " + os.environ["ERRAND_TOKEN"],
        "Content-Type": "application/json",
        "Idempotency-Key": key,
    }
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(URL + path, data, headers)
    with urllib.request.urlopen(request, timeout=30) as reply:
        return dict(json.loads(reply.read() or "{}"))


def add(goal: str, parent: str = "", blocked_by: list[str] | None = None) -> str:
    """Add a task. With the key, an agent that redoes the parent adds nothing twice."""
    body = {
        "goal": goal,
        "claimable": True,
        "workspace": WORKSPACE,
        "discovered_from": parent,
        "blocked_by": blocked_by or [],
    }
    return str(call("/api/tasks", body, parent and f"{parent} {goal}")["id"])


def work(task: Task) -> str:
    """Do one task. A real agent would renew its lease while this runs."""
    verb, name = task["goal"].split()
    if verb == "count":
        return str(DISHES[name])
    if verb == "open":
        parts = [add(f"count {part}", task["id"]) for part in SECTIONS[name]]
        return add(f"total {name}", task["id"], parts)
    answers = [call(f"/api/tasks/{each}")["answer"] for each in task["blocked_by"]]
    if verb == "gather":  # each answer is the id of a section's total
        return add(f"total {name}", task["id"], answers)
    return str(sum(map(int, answers)))


def drained() -> bool:
    """An empty claim is not the end: blocked or running tasks may lead to more."""
    tasks = call(f"/api/tasks?workspace={WORKSPACE}&limit=1000")["items"]
    return not any(t.get("claimable") and "finished" not in t for t in tasks)


def agent(name: str, start: threading.Barrier) -> None:
    def claim() -> dict[str, Any]:
        body = {"agent": name, "lease": "1m"}
        return call(f"/api/workspaces/{WORKSPACE}/claim", body)

    task = claim()
    start.wait(30)  # the work is so quick that one agent might otherwise do it all
    while task or not drained():
        if task:
            answer = work(task)
            print(f"{name}: {task['goal']} -> {answer}\n", end="")
            done = {"claim": task["claim"], "status": "succeeded", "answer": answer}
            call(f"/api/tasks/{task['id']}/complete", done)
        else:
            time.sleep(0.1)
        task = claim()


if __name__ == "__main__":
    add("gather menu", blocked_by=[add(f"open {name}") for name in SECTIONS])
    barrier = threading.Barrier(2)
    with ThreadPoolExecutor() as threads:
        for running in [threads.submit(agent, n, barrier) for n in ("ada", "bo")]:
            running.result()
