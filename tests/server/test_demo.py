import re

from harness.servers import Server, run_hubbub


async def what_ada_has(world, server):
    username, password = re.search(r"Sign in as (\w+) .* with the password (\S+)", server.output).groups()
    api = world.api(server)
    ada = api.signed_in(await api.call("auth.login", login=username, password=password))
    chats = await ada.pages("chat.list", "chats")
    posts = await ada.pages("post.public.list", "posts")
    assert "Fictional" in ada.user["bio"]
    assert (await ada.raw("HEAD", next(post for post in posts if post["media"])["media"][0]["url"]))[0] == 200
    return {
        "messages": {chat["chat_id"]: chat["head_seq"] for chat in chats},
        "posts": [post["post_id"] for post in posts],
        "stories": {item["user"]["username"]: item["story_count"] for item in (await ada.call("story.tray"))["tray"]},
    }


async def test_the_demo_is_filled_once_and_apart_from_the_real_database(world, variables, tmp_path):
    half_filled = tmp_path / "hubbub-data" / "demo-data"
    half_filled.mkdir(parents=True)
    for name in ("demo-password", "left-over"):
        (half_filled / name).write_text("from an interrupted start")
    seen = []
    for _ in range(2):
        server = Server(tmp_path, variables, ["--demo"]).start()
        try:
            seen.append(await what_ada_has(world, server))
            assert server.db.list_collection_names() == []
        finally:
            assert server.stop() == 0
        assert server.errors == []
    assert seen[0] == seen[1] and all(len(found) >= 4 for found in seen[0].values())
    assert not (half_filled / "left-over").exists()


def test_the_demo_refuses_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "demo-data").mkdir()
    (tmp_path / "demo-data" / "precious").write_text("kept")
    result = run_hubbub("serve", "--demo", "--port", 0, "--data-dir", tmp_path)
    assert result.returncode == 1 and "something other than the demo" in result.stderr
    assert (tmp_path / "demo-data" / "precious").read_text() == "kept"
