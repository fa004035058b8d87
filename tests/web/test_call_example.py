"""The program in docs/calls.md, which uses no SDK."""

from tests.docs.pages import example
from tests.support.programs import JS, node_environment

_PROGRAM = """async (token) => {
  const socket = io({ auth: { token } });
  const show = (userId, stream) => Object.assign(window.video, { srcObject: stream, muted: true, autoplay: true });
  window.video = document.body.appendChild(document.createElement("video"));
  EXAMPLE
  window.join = (operation, fields) => join(operation, fields).then(() => call.call_id);
}"""


async def test_the_documented_call_shows_each_side_to_the_other(browser, ann, bob):
    node_environment()
    pages, chat = [], await ann.private(bob)
    browser.expect_errors("favicon.ico")
    for person in (ann, bob):
        pages.append(page := await browser.open(person, "/healthz"))
        await page.add_script_tag(path=JS / "node_modules/socket.io-client/dist/socket.io.js")
        await page.evaluate(_PROGRAM.replace("EXAMPLE", example("docs/calls.md", "js", "call.signal")), person.token)
    call_id = await pages[0].evaluate("chat_id => join('call.start', { chat_id, call_type: 'video' })", chat)
    await pages[1].evaluate("call_id => join('call.accept', { call_id })", call_id)
    for page in pages:
        await page.wait_for_function("video.videoWidth > 0 && video.currentTime > 0")
