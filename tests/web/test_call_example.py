"""The program in docs/guides/calls.md, which uses no SDK."""

from tests.calls.peers import open_connections, watch_connections
from tests.docs.pages import example
from tests.support.programs import JS, node_environment

_PROGRAM = """async (token) => {
  const socket = io({ auth: { token } });
  window.videos = {};
  const show = (userId, stream) => {
    videos[userId] ??= document.body.appendChild(document.createElement("video"));
    Object.assign(videos[userId], { srcObject: stream, muted: true, autoplay: true });
  };
  EXAMPLE
  window.join = (operation, fields) => join(operation, fields).then(() => call.call_id);
}"""


async def test_the_documented_call_shows_each_to_the_others_until_they_are_out(browser, ann, bob, eve):
    node_environment()
    pages, chat = {}, await ann.group(bob, eve)
    browser.expect_errors("favicon.ico")
    for person in (ann, bob, eve):
        page = pages[person] = await browser.open(person, "/healthz")
        await watch_connections(page)
        await page.add_script_tag(path=JS / "node_modules/socket.io-client/dist/socket.io.js")
        await page.evaluate(
            _PROGRAM.replace("EXAMPLE", example("docs/guides/calls.md", "js", "call.signal")), person.token
        )
    call_id = await pages[ann].evaluate("chat_id => join('call.start', { chat_id, call_type: 'video' })", chat)
    for person in (bob, eve):
        await pages[person].evaluate("call_id => join('call.accept', { call_id })", call_id)
    for page in pages.values():
        await page.wait_for_function("Object.values(videos).filter((v) => v.videoWidth && v.currentTime).length == 2")

    await ann.call("chat.member.remove", chat_id=chat, user_id=eve.id)
    for person, count in (ann, 1), (bob, 1), (eve, 0):
        await open_connections(pages[person], count)
    await ann.admin.call("moderation.standing.put", user_id=bob.id, standing="banned")
    for page in pages.values():
        await open_connections(page, 0)
