"""The HTTP service that `openapi.yaml` describes. Its watchlist lives in memory."""

import csv
import json
import socket
from typing import Any, TypedDict

from aiohttp import web

from sayso_cli.demo import DOCUMENT

_FIRST_WATCHED = (11, 25, 133, 143)


class Pokemon(TypedDict):
    id: int
    name: str
    type: str


class _Handlers:
    def __init__(self) -> None:
        with DOCUMENT.with_name("pokedex.csv").open(encoding="utf-8") as file:
            self._pokedex = {
                int(row["id"]): Pokemon(id=int(row["id"]), name=row["name"], type=row["type"])
                for row in csv.DictReader(file)
            }
        self._watchlist = {number: self._pokedex[number] for number in _FIRST_WATCHED}

    async def search(self, request: web.Request) -> web.Response:
        term = await _field(request, "searchterm")
        if not isinstance(term, str) or not (term := term.strip().casefold()):
            raise _error(web.HTTPBadRequest, "searchterm must be a name, or a part of one.")
        partial = [pokemon for pokemon in self._pokedex.values() if term in pokemon["name"].casefold()]
        exact = [pokemon for pokemon in partial if term == pokemon["name"].casefold()]
        return web.json_response(exact or partial)

    async def get(self, request: web.Request) -> web.Response:
        return web.json_response(self._numbered(int(request.match_info["id"])))

    async def list_watched(self, request: web.Request) -> web.Response:
        return web.json_response(list(self._watchlist.values()))

    async def add(self, request: web.Request) -> web.Response:
        number = await _field(request, "pokemon_id")
        if type(number) is not int:
            raise _error(web.HTTPBadRequest, "pokemon_id must be a National Pokédex number.")
        pokemon = self._numbered(number)
        if number in self._watchlist:
            raise _error(web.HTTPConflict, f"{pokemon['name']} is already on the watchlist.")
        self._watchlist[number] = pokemon
        return web.json_response(pokemon, status=201)

    async def remove(self, request: web.Request) -> web.Response:
        pokemon = self._numbered(int(request.match_info["id"]))
        if pokemon["id"] not in self._watchlist:
            raise _error(web.HTTPNotFound, f"{pokemon['name']} is not on the watchlist.")
        return web.json_response(self._watchlist.pop(pokemon["id"]))

    def _numbered(self, number: int) -> Pokemon:
        if number not in self._pokedex:
            raise _error(web.HTTPNotFound, f"No Pokémon has the number {number}. They run from 1 to 151.")
        return self._pokedex[number]


async def _field(request: web.Request, name: str) -> Any:
    try:
        return (await request.json())[name]
    except (ValueError, LookupError, TypeError):
        raise _error(web.HTTPBadRequest, f"The body must be a JSON object with {name}.") from None


def _error(kind: type[web.HTTPClientError], message: str) -> web.HTTPClientError:
    return kind(text=json.dumps({"message": message}, ensure_ascii=False), content_type="application/json")


async def _document(request: web.Request) -> web.FileResponse:
    return web.FileResponse(DOCUMENT, headers={"Content-Type": "application/yaml"})


def create_app() -> web.Application:
    handlers = _Handlers()
    app = web.Application()
    app.add_routes(
        [
            web.get("/openapi.yaml", _document),
            web.post("/pokemon/search", handlers.search),
            web.get(r"/pokemon/{id:\d{1,20}}", handlers.get),
            web.get("/watchlist", handlers.list_watched),
            web.post("/watchlist", handlers.add),
            web.delete(r"/watchlist/{id:\d{1,20}}", handlers.remove),
        ]
    )
    return app


def serve(listener: socket.socket) -> None:
    """Serves until SIGTERM or SIGINT."""
    web.run_app(create_app(), sock=listener, print=None)
