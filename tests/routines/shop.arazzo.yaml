arazzo: 1.0.1
info: {title: Shop routines, version: "1"}
sourceDescriptions:
  - {name: shop, type: openapi, url: "https://unread.invalid/openapi.yaml"}

workflows:
  - workflowId: restock
    summary: Order more of an item
    x-sayso-phrases: ["restock {name} with {count}"]
    inputs:
      type: object
      required: [name, count]
      properties:
        name: {type: string}
        count: {$ref: "#/components/inputs/count"}
        note: {type: string}
        urgent: {type: boolean, default: false}
    steps:
      - stepId: order
        operationPath: "{$sourceDescriptions.shop.url}#/paths/~1orders/post"
        requestBody:
          payload:
            name: $inputs.name
            count: $inputs.count
            extra: {note: $inputs.note, urgent: $inputs.urgent}
        successCriteria:
          - condition: $statusCode == 201 && $response.body#/count == $inputs.count
        outputs: {order: $response.body}
    outputs: {id: "$steps.order.outputs.order#/id"}

  - workflowId: reserve
    summary: Order one of an item, and hold it
    x-sayso-phrases: ["reserve {name}"]
    inputs:
      type: object
      required: [name]
      properties:
        name: {type: string}
    steps:
      - stepId: order
        workflowId: restock
        parameters:
          - {name: name, value: "{$inputs.name} (reserved)"}
          - {name: count, value: 1}
        outputs: {id: $outputs.id}
      - stepId: hold
        operationPath: "{$sourceDescriptions.shop.url}#/paths/~1orders~1{id}/patch"
        parameters:
          - {name: id, in: path, value: $steps.order.outputs.id}
        requestBody:
          payload: {state: held}

  - workflowId: make-sure-gone
    x-sayso-phrases: ["scrap order {id}"]
    inputs:
      properties:
        id: {type: integer}
    parameters:
      - {name: id, in: path, value: $inputs.id}
    steps:
      - stepId: delete
        operationPath: "{$sourceDescriptions.shop.url}#/paths/~1orders~1{id}/delete"
        successCriteria:
          - condition: $statusCode == 204 || $statusCode == 404
      - stepId: look
        operationPath: "{$sourceDescriptions.shop.url}#/paths/~1orders~1{id}/get"
        successCriteria:
          - condition: $statusCode == 404

  - workflowId: unlock
    x-sayso-phrases: ["unlock the cabinet with {code}"]
    inputs:
      required: [code]
      properties:
        code: {type: string, format: password, minLength: 8}
    steps:
      - stepId: order
        operationPath: "{$sourceDescriptions.shop.url}#/paths/~1orders/post"
        requestBody:
          payload: {name: Cabinet, extra: {dial: $inputs.code}}

components:
  inputs:
    count: {type: integer, minimum: 1, description: how many to order}
