from harness.waiting import until

OFFER = {"type": "offer", "sdp": "v=0\r\n"}


def states(call):
    return [participant["state"] for participant in call["participants"]]


def outcome(call):
    return call["status"], call["end_reason"]


async def ring(socket, chat, **fields):
    return await socket.call("call.start", chat_id=chat, **{"call_type": "audio", **fields})


async def act(client, operation, call, **fields):
    return await client.call(f"call.{operation}", call_id=call["call_id"], **fields)


async def talking(caller, callee):
    """An active call, as the callee's accept gave it, and the two bound sockets."""
    first, second = await caller.connect(), await callee.connect()
    return await act(second, "accept", await ring(first, await caller.private(callee))), first, second


async def when(user, call, condition, seconds=15):
    async def holds():
        now = await act(user, "get", call)
        return now if condition(now) else None

    return await until(holds, seconds, "a state of the call")


async def records(user, chat, count=1):
    async def found():
        events = [message.get("system_event", {}) for message in await user.history(chat)]
        summaries = [event["call"] for event in events if "call" in event]
        return summaries if len(summaries) >= count else None

    return await until(found, 15)
