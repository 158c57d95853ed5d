openapi: 3.1.0
info:
  title: Pokémon watchlist
  version: "1.0"
  description: Look up the first 151 Pokémon, and keep a list of the ones that you are watching for.
servers:
  - url: /
tags:
  - name: pokemon
    description: The Pokédex.
  - name: watchlist
    description: The Pokémon that you are watching for.

paths:
  /pokemon/search:
    post:
      operationId: searchPokemon
      tags: [pokemon]
      summary: Search for Pokémon by name
      description: >-
        Finds the Pokémon with exactly this name or, if there is none, every one whose name contains the text.
        Case does not matter. Changes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [searchterm]
              additionalProperties: false
              properties:
                searchterm:
                  type: string
                  minLength: 1
                  description: A Pokémon's name, or a part of it.
      responses:
        "200":
          description: The matches, in Pokédex order.
          content:
            application/json:
              schema:
                type: array
                items: { $ref: "#/components/schemas/Pokemon" }
        "400": { $ref: "#/components/responses/BadRequest" }

  /pokemon/{id}:
    get:
      operationId: getPokemon
      tags: [pokemon]
      summary: Get a Pokémon
      parameters:
        - $ref: "#/components/parameters/PokemonId"
      responses:
        "200":
          description: The Pokémon.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Pokemon" }
        "404": { $ref: "#/components/responses/NotFound" }

  /watchlist:
    get:
      operationId: listWatchlist
      tags: [watchlist]
      summary: List the Pokémon on the watchlist
      responses:
        "200":
          description: The watchlist, oldest entry first.
          content:
            application/json:
              schema:
                type: array
                items: { $ref: "#/components/schemas/Pokemon" }
    post:
      operationId: addToWatchlist
      tags: [watchlist]
      summary: Add a Pokémon to the watchlist
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [pokemon_id]
              additionalProperties: false
              properties:
                pokemon_id: { $ref: "#/components/schemas/PokemonId" }
      responses:
        "201":
          description: The Pokémon that was added.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Pokemon" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409":
          description: The Pokémon is already on the watchlist.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }

  /watchlist/{id}:
    delete:
      operationId: removeFromWatchlist
      tags: [watchlist]
      summary: Remove a Pokémon from the watchlist
      parameters:
        - $ref: "#/components/parameters/PokemonId"
      responses:
        "200":
          description: The Pokémon that was removed.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Pokemon" }
        "404": { $ref: "#/components/responses/NotFound" }

components:
  parameters:
    PokemonId:
      name: id
      in: path
      required: true
      description: The Pokémon's id.
      schema: { $ref: "#/components/schemas/PokemonId" }
  schemas:
    PokemonId:
      type: integer
      minimum: 1
      description: The Pokémon's id, which is its National Pokédex number.
    Pokemon:
      type: object
      required: [id, name, type]
      properties:
        id: { $ref: "#/components/schemas/PokemonId" }
        name:
          type: string
        type:
          type: string
          description: One type, or two with a slash between them.
    Error:
      type: object
      required: [message]
      properties:
        message:
          type: string
  responses:
    BadRequest:
      description: The body does not fit its schema.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    NotFound:
      description: There is no such Pokémon, or it is not on the watchlist.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
