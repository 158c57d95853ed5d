"""An invented API that keeps state, with one resource for each way in which APIs write and show things."""

import copy
import hashlib
import json

import jsonpatch

from tests.harness.target import Answer, Target

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
MERGE_PATCH, JSON_PATCH = "application/merge-patch+json", "application/json-patch+json"
PASSWORD = "made-up-Pw-4417"


def record(**fields):
    return {"type": "object", "properties": fields}


def listing(item):
    return {"type": "array", "items": item}


def operation(summary, body=None, reply=None, types=("application/json",)):
    content = {"content": {"application/json": {"schema": reply}}} if reply else {}
    request = {"requestBody": {"content": {kind: {"schema": body} for kind in types}}} if body is not None else {}
    return {"summary": summary, "responses": {"200": {"description": "OK", **content}}, **request}


def document(paths):
    for path, item in paths.items():
        names = [segment[1:-1] for segment in path.split("/") if segment.startswith("{")]
        schemas = {name: NUMBER if name == "id" else TEXT for name in names}
        item["parameters"] = [{"name": name, "in": "path", "required": True, "schema": schemas[name]} for name in names]
    return {"openapi": "3.1.0", "info": {"title": "Helpdesk", "version": "1"}, "paths": paths}


_NAMED = record(id=NUMBER, name=TEXT)
_USER = record(id=NUMBER, username=TEXT, email=TEXT)
_TICKET_IN = record(title=TEXT, state=TEXT, notes=TEXT, team_id=NUMBER, label_ids=listing(NUMBER))
_TICKET = record(id=NUMBER, title=TEXT, state=TEXT, notes=TEXT, team=_NAMED, labels=listing(_NAMED), locked=FLAG)
_MAILBOX = record(host=TEXT, port=NUMBER, password={**TEXT, "format": "password"})
_FILE = record(name=TEXT, content={**TEXT, "format": "byte"})
_HOOK = record(url=TEXT, active=FLAG)
_PATCH_TICKET = operation("Edit a ticket", _TICKET_IN, _TICKET, ("application/json", MERGE_PATCH))
_PATCH_TICKET["requestBody"]["content"][JSON_PATCH] = {"schema": listing({"type": "object"})}
DOCUMENT = document(
    {
        "/tickets": {
            "get": operation("List tickets", reply=listing(_TICKET)),
            "post": operation("Create a ticket", _TICKET_IN, _TICKET),
        },
        "/tickets/{id}": {
            "get": operation("Get a ticket", reply=_TICKET),
            "patch": _PATCH_TICKET,
            "put": operation("Replace a ticket", _TICKET_IN, _TICKET),
            "delete": operation("Delete a ticket"),
        },
        "/tickets/{id}/lock": {"post": operation("Lock a ticket")},
        "/tickets/{id}/unlock": {"post": operation("Unlock a ticket")},
        "/tickets/{id}/escalate": {"post": operation("Escalate a ticket")},
        "/tickets.retitle": {"post": operation("Set a ticket's title", record(id=NUMBER, title=TEXT))},
        "/labels/{id}": {"get": operation("Get a label", reply=_NAMED), "patch": operation("Edit a label", _NAMED)},
        "/teams/{id}": {"get": operation("Get a team", reply=_NAMED)},
        "/teams/{id}/members": {"get": operation("List a team's members", reply=listing(_USER))},
        "/teams/{id}/members/{username}": {"put": operation("Add a member"), "delete": operation("Remove a member")},
        "/users/{username}": {"get": operation("Get a user", reply=_USER), "delete": operation("Delete a user")},
        "/mailboxes/{name}": {
            "get": operation("Get a mailbox", reply=record(data=_MAILBOX)),
            "post": operation("Update a mailbox", _MAILBOX),
        },
        "/files/{name}": {"get": operation("Get a file", reply=_FILE), "put": operation("Write a file", _FILE)},
        "/hooks": {"get": operation("List hooks", reply=record(items=listing(_HOOK)))},
        "/hooks/{id}": {"patch": operation("Edit a hook", _HOOK), "delete": operation("Delete a hook")},
    }
)


def _ticket(number):
    fields = {"title": f"Printer {number} jams", "state": "open", "notes": "Second floor", "team_id": 2}
    return {"id": number, **fields, "label_ids": [1], "locked": False, "view_count": 0}


_WORLD = {
    "tickets": {str(number): _ticket(number) for number in range(1, 31)},
    "labels": {"1": {"id": 1, "name": "hardware"}, "3": {"id": 3, "name": "urgent"}},
    "teams": {"1": {"id": 1, "name": "Owners"}, "2": {"id": 2, "name": "Readers"}},
    "members": {"1": ["temp2"], "2": []},
    "users": {name: {"id": 5 + n, "username": name} for n, name in enumerate(("dana", "temp1", "temp2"))},
    "mailboxes": {"support": {"host": "mail.example", "port": 25, "password": PASSWORD}},
    "files": {"deploy": {"name": "deploy", "content": "cmVwbGljYXM6IDIKYWRtaW46IG5vCg=="}},
    "hooks": {"4": {"id": 4, "url": "https://ci.example/hook", "active": True}},
}


class Helpdesk(Target):
    """`data` is its state. A test changes that to act behind Sayso's back."""

    def __init__(self, folder):
        super().__init__()
        self.spec = folder / "helpdesk.json"
        self.spec.write_text(json.dumps(DOCUMENT))
        self.reset()

    def reset(self):
        super().reset()
        self.data = copy.deepcopy(_WORLD)
        # What stands before a ticket's ETag: "" for a strong one, "W/" for a weak one, and None for no ETag.
        self.etag = None

    @property
    def is_as_it_began(self):
        return self.data == _WORLD

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def settings(self, **more):
        return {"spec": str(self.spec), "base_url": self.url, **more}

    def toml(self, more=""):
        return f'[apis.helpdesk]\nspec = "{self.spec}"\nbase_url = "{self.url}"\npreview = true\n{more}\n'

    def usual(self, request):
        kind, key, *rest = [*request.path.partition("?")[0].split("/")[1:], None, None]
        body = json.loads(request.raw) if request.raw else None
        if kind == "tickets.retitle":
            self.data["tickets"][str(body["id"])]["title"] = body["title"]
            return Answer(204)
        if key is None:
            return self._collection(request.method, kind, body)
        if key not in self.data[kind]:
            return Answer(404, {"message": "Not found"})
        if rest[0] == "members":
            return self._members(request.method, self.data["members"][key], rest[1])
        if rest[0]:
            self.data[kind][key]["locked"] = rest[0] == "lock"
            return Answer(204)
        return self._item(request, kind, key, body)

    def _collection(self, method, kind, body):
        if method == "GET":
            rows = [self._shown(kind, key) for key in self.data[kind]]
            return Answer(200, {"items": rows} if kind == "hooks" else rows)
        number = max(map(int, self.data[kind])) + 1
        self.data[kind][str(number)] = _ticket(number) | body
        return Answer(201, self._shown(kind, str(number)))

    def _members(self, method, members, name):
        if method == "GET":
            return Answer(200, [self.data["users"][each] for each in members])
        members[:] = [each for each in members if each != name] + [name] * (method == "PUT")
        return Answer(204)

    def _item(self, request, kind, key, body):
        things = self.data[kind]
        tag = f'{self.etag}"{hashlib.sha256(repr(things[key]).encode()).hexdigest()[:8]}"'
        if request.headers.get("If-Match", tag) != tag:
            return Answer(412, {"message": "Changed"})
        if request.method == "GET":
            return Answer(200, self._shown(kind, key), {} if self.etag is None else {"ETag": tag})
        if request.method == "DELETE":
            del things[key]
            return Answer(204)
        if isinstance(body, list):
            things[key] = jsonpatch.apply_patch(things[key], body)
        elif request.method == "PUT" and kind == "tickets":
            things[key] |= dict.fromkeys(_TICKET_IN["properties"]) | body
        else:
            things[key] |= body
        return Answer(200, self._shown(kind, key))

    def _shown(self, kind, key):
        thing = dict(self.data[kind][key])
        if kind == "tickets":
            thing["team"] = self.data["teams"].get(str(thing.pop("team_id")))
            thing["labels"] = [self.data["labels"][str(each)] for each in thing.pop("label_ids") or ()]
        return {"data": thing} if kind == "mailboxes" else thing
