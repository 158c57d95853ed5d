"""The API behind the inbox's tests. It keeps its orders, so that previews, confirmation and undo have state to read."""

from pathlib import Path

from tests.harness.target import ORDERS, Answer, Target

_CONFIG = """
[apis.store]
spec = "{document}"
base_url = "{url}"
preview = true

[routines]
files = ["{routines}"]

[users.ada]
token = "{ada}"
roles = ["request", "approve"]

[users.bo]
token = "{bo}"
roles = ["approve"]
groups = ["finance"]

[users.cy]
token = "{cy}"
roles = ["request"]

[[policy]]
match = "DELETE /shelves/*"
deny = true

[[policy]]
match = "POST /refunds"
approvals = 2
self_approval = false

[[policy]]
match = "POST /refunds"
approvers = ["finance"]
"""
TOKENS = {"ada": "ada-token-0123456789?>", "bo": "bo-token-0123456789", "cy": "cy-token-0123456789"}


def update(order, **fields):
    return {"method": "PATCH", "path": "/orders/{id}", "path_params": {"id": order}, "body": fields}


def refund(amount):
    return {"method": "POST", "path": "/refunds", "body": {"amount": amount, "reason": "late"}}


class Store(Target):
    @property
    def config(self):
        here = Path(__file__).parent
        return _CONFIG.format(document=here / "store.yaml", routines=here / "store.arazzo.yaml", url=self.url, **TOKENS)

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    @property
    def written(self):
        return [request.line for request in self.writes]

    def reset(self):
        super().reset()
        self.orders = {order["id"]: dict(order) for order in ORDERS}

    def usual(self, request):
        _, collection, *rest = request.path.partition("?")[0].split("/")
        if collection != "orders":
            return Answer(201, {"id": 1})
        if not rest and request.method == "GET":
            return Answer(200, list(self.orders.values()))
        if not rest:
            id = max(100, *self.orders) + 1
            return Answer(201, self.orders.setdefault(id, {"id": id, **request.body}))
        if (order := self.orders.get(int(rest[0]))) is None:
            return Answer(404, {"message": "No such order"})
        if request.method == "DELETE":
            del self.orders[order["id"]]
            return Answer(204)
        order.update(request.body or {})
        return Answer(200, order)
