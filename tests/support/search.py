from tests.support.load import projected


async def send_searchable(db, sender, recipient, texts):
    chat = await sender.private(recipient)
    for text in texts:
        await sender.send(chat, text)
    await projected(db, chat)


async def found(user, query, **fields):
    return [message["text"] for message in await user.pages("message.search", "messages", query=query, **fields)]
