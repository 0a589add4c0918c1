"""Run inside a private network namespace: store files in a new Orthanc, and print the study that each went to."""

import json
import subprocess
import sys
import time
from pathlib import Path

import httpx

ip, orthanc, folder, *files = sys.argv[1:]
subprocess.run([ip, "link", "set", "lo", "up"], check=True)
settings = {"StorageDirectory": folder, "IndexDirectory": folder, "HttpPort": 8042, "DicomServerEnabled": False}
Path(folder, "orthanc.json").write_text(json.dumps(settings))
server = subprocess.Popen([orthanc, Path(folder, "orthanc.json")], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
try:
    client = httpx.Client(base_url="http://127.0.0.1:8042", timeout=60, trust_env=False)
    for _ in range(300):
        try:
            client.get("/system")
            break
        except httpx.TransportError:
            time.sleep(0.2)
    answers = {Path(file).name: client.post("/instances", content=Path(file).read_bytes()).json() for file in files}
    assert {answer["Status"] for answer in answers.values()} == {"Success"}, answers
    print(json.dumps({name: answer["ParentStudy"] for name, answer in answers.items()}))
finally:
    server.kill()
