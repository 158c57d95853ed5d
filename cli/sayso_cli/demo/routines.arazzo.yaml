arazzo: 1.0.1
info: {title: Watchlist routines, version: "1"}
sourceDescriptions:
  - {name: watchlist, type: openapi, url: openapi.yaml}

workflows:
  - workflowId: swap
    summary: Swap one Pokémon on the watchlist for another
    x-sayso-phrases:
      - swap {old} for {new}
      - replace {old} with {new}
    inputs:
      type: object
      required: [old, new]
      properties:
        old: {type: string, minLength: 1, description: the Pokémon to take off the watchlist}
        new: {type: string, minLength: 1, description: the Pokémon to put on the watchlist}
    steps:
      - stepId: find-old
        operationId: searchPokemon
        requestBody:
          payload: {searchterm: $inputs.old}
        successCriteria:
          # A part of a name finds several, and the first may be the wrong one.
          - condition: $response.body#/0/name == $inputs.old
        outputs:
          id: $response.body#/0/id
      - stepId: find-new
        operationId: searchPokemon
        requestBody:
          payload: {searchterm: $inputs.new}
        successCriteria:
          - condition: $response.body#/0/name == $inputs.new
        outputs:
          id: $response.body#/0/id
      - stepId: remove
        operationId: removeFromWatchlist
        parameters:
          - {name: id, in: path, value: $steps.find-old.outputs.id}
      - stepId: add
        operationId: addToWatchlist
        requestBody:
          payload: {pokemon_id: $steps.find-new.outputs.id}
