async def explored(user, operation="explore.get", **fields):
    return [item[item["type"]]["post_id"] for item in await user.pages(operation, "items", **fields)]


async def report(user, kind, post_ids, **fields):
    await user.call("engagement.report", events=[{"post_id": id, "type": kind, **fields} for id in post_ids])


async def posts_on(authors, tag, count):
    return [await authors[number % len(authors)].post(f"Number {number} #{tag}") for number in range(count)]
