arazzo: 1.0.1
info: {title: Store routines, version: "1"}
sourceDescriptions:
  - {name: store, url: store.yaml}
workflows:
  - workflowId: restock
    summary: Order more of an item
    x-sayso-phrases: ["restock {name}"]
    inputs:
      type: object
      required: [name, count]
      properties:
        name: {type: string}
        count: {type: integer, minimum: 1}
    steps:
      - stepId: order
        operationPath: "{$sourceDescriptions.store.url}#/paths/~1orders/post"
        requestBody:
          payload: {name: $inputs.name, count: $inputs.count}
        successCriteria:
          - {type: regex, context: "$response.body#/name", condition: ^M}
