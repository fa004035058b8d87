def shown(text, entities):
    return [
        (text[each["offset"] : each["offset"] + each["length"]], each.get("user_id") or each.get("tag") or each["url"])
        for each in entities
    ]
