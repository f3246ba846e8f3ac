version: 1

grants:
  # Alice, Bob and Carol may do everything in the shop, from #ops and #incident.
  - people: &team [U07ALICE001, U07BOB00002, U07CAROL003]
    channels: &channels [C07OPS00001, C07INCIDENT]
    namespaces: [shop]
    actions: ["*"]

  # In prod, a change needs a reason and a second person.
  - people: *team
    channels: *channels
    namespaces: [prod]
    actions: ["*"]
    requireReason: true
    approval:
      approvers: *team

  # They may also cordon and drain every node.
  - people: *team
    channels: *channels
    nodes: ["*"]
    actions: [cordon, drain]
