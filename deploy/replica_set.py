"""Joins the MongoDB servers named in the arguments into the replica set `sayso`, unless they already are."""

import os
import sys

from pymongo import MongoClient

hosts = sys.argv[1:]
with MongoClient(hosts[0], directConnection=True, username="root", password=os.environ["MONGO_ROOT_PASSWORD"]) as first:
    if "setName" not in first.admin.command("hello"):
        members = [{"_id": number, "host": host} for number, host in enumerate(hosts)]
        first.admin.command("replSetInitiate", {"_id": "sayso", "members": members})
