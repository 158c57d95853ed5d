"""`python -m tests.chaos.sharded [pytest arguments]` runs tests through a `mongos`, with every collection sharded."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pymongo

from sayso.infra.store import SHARD_KEYS
from tests.harness.cluster import sharded_mongo


def documents_by_shard(url):
    counts = Counter()
    with pymongo.MongoClient(url) as client:
        for database in client.list_database_names():
            for name in SHARD_KEYS.keys() & client[database].list_collection_names():
                if database.startswith("sayso"):
                    for part in client[database][name].aggregate([{"$collStats": {"count": {}}}]):
                        counts[name, part["shard"]] += part["count"]
    return counts


def main():
    with tempfile.TemporaryDirectory(prefix="sayso-sharded-") as folder, sharded_mongo(Path(folder)) as url:
        command = [sys.executable, "-m", "pytest", *(sys.argv[1:] or ["tests/e2e"])]
        code = subprocess.call(command, env=os.environ | {"SAYSO_TEST_MONGO_URL": url})
        for (name, shard), count in sorted(documents_by_shard(url).items()):
            print(f"{name:10}{shard:10}{count:6} documents")
    sys.exit(code)


if __name__ == "__main__":
    main()
