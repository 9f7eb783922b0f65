"""Telegram's Bot API, and the people who write to the bot."""

import asyncio
import itertools
import json
import math
import re
import struct
import time
from collections import defaultdict
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from aiohttp import ClientError, ClientSession, web

from .server import Refusal, Server, require

ENTITIES = """mention hashtag cashtag bot_command url email phone_number bold italic underline strikethrough
    spoiler blockquote expandable_blockquote code pre text_link text_mention custom_emoji date_time"""
ACTIONS = """typing upload_photo record_video upload_video record_voice upload_voice upload_document
    choose_sticker find_location record_video_note upload_video_note"""

MB = 2**20
SENDING = ("sendmessage", "sendmessagedraft", "sendphoto", "senddocument")


class Declined(Refusal):
    """An error that a correct bot can meet too, so it is not recorded."""


def check(condition, reason):
    require(condition, f"Bad Request: {reason}")


def units(text):
    return len(text.encode("utf-16-le")) // 2


def is_link(url):
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if parts.scheme == "tg":
        return bool(parts.netloc)
    return parts.scheme in ("http", "https") and bool(
        re.fullmatch(r"[\w-]+(\.[\w-]+)+\.?", parts.hostname or "")
    )


def check_text(text, entities, may_be_empty=False):
    check(text.strip() or (may_be_empty and not text), "message text is empty")
    check(units(text) <= 4096, "message is too long")
    check(len(entities) <= 100, "too many entities")
    boundaries = set(itertools.accumulate(map(units, text), initial=0))
    for entity in entities:
        start, end = entity["offset"], entity["offset"] + entity["length"]
        check(entity["type"] in ENTITIES.split(), "unsupported entity type")
        check(0 <= start < end <= units(text), "entity is out of range")
        check({start, end} <= boundaries, "entity begins or ends in the middle of a UTF-16 symbol")
        if entity["type"] == "text_link":
            check(is_link(entity.get("url", "")), f"entity URL {entity.get('url')!r} is invalid")


def buttons(markup):
    return [button for row in (markup or {}).get("inline_keyboard", []) for button in row]


def read_markup(form):
    markup = json.loads(form.get("reply_markup", "null"))
    for button in buttons(markup):
        check(button.get("text") and len(button) > 1, "an inline button needs a text and an action")
        if "callback_data" in button:
            check(1 <= len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
    return None if markup == {"inline_keyboard": []} else markup


def read_upload(form, name, limit):
    """Bytes come in a part of their own, which the field names."""
    part = form.get(name)
    if isinstance(part, str):
        part = form.get(part.removeprefix("attach://")) if part.startswith("attach://") else None
    check(isinstance(part, web.FileField), f"there is no {name} in the request")
    data = part.file.read()
    check(data, "file must be non-empty")
    if len(data) > limit:
        raise Declined(f"Bad Request: file of size {len(data)} bytes is too big for a {name}")
    return part.filename, data


def person(user_id, language_code="en"):
    return {"id": user_id, "is_bot": False, "first_name": "Tester", "language_code": language_code}


class Telegram(Server):
    def __init__(self, token="123456:TEST"):
        super().__init__()
        self.token = token
        self.me = {
            "id": int(token.split(":")[0]),
            "is_bot": True,
            "first_name": "Bot",
            "username": "test_bot",
            "has_topics_enabled": True,
        }
        self.sent = []  # as the messages now stand: editing a keyboard changes its entry
        self.pending = []
        self.chats = {}  # the bot can write only where somebody has written first
        self.topics = set()  # (chat, topic)
        self.actions = []
        self.action_topics = []
        self.commands = {}  # by language code, "" for the default
        self.menus = {}  # by chat
        self.answers = []
        self.drafts = []  # every version, each with the number of messages sent before it
        self.showing = {}  # by chat, the draft on the screen
        self.downloads = []
        self.blocked = set()  # users who have blocked the bot
        self.flood_limit = None  # (requests, seconds) for one chat
        self.draft_limits = []  # the same for drafts and typing together; really 20 in 5 and 40 in 30
        self.floods = 0
        self.too_soon = 0  # requests that did not wait for a retry_after
        self.latency = 0  # seconds between taking a request and the bot hearing so
        self.webhook = None  # the form that set it
        self.proxy = None  # in place of DNS and a balancer: from an update, the local server that gets it
        self.posts = []  # the status of each try at the webhook, or None if it was not reached
        self._posting = None
        self._recent = defaultdict(list)
        self._banned_until = defaultdict(float)
        self._files = {}
        self._failures = defaultdict(list)
        self._ids = itertools.count(1)
        self._update_ids = itertools.count(1000)
        self._open_queries = set()
        self._keyboards = {}  # (chat, callback data): the last message to carry that button
        self._allowed_updates = []
        self._poller = None

    def write(self, user_id, text=None, chat_type="private", language_code="en", topic=None, **extra):
        """A user sends a message. A group's id is the user's, negated."""
        chat = {"id": user_id if chat_type == "private" else -user_id, "type": chat_type}
        message = {"message_id": next(self._ids), "date": int(time.time()), "chat": chat}
        message["from"] = person(user_id, language_code)
        if text is not None:
            message["text"] = text
            if command := re.match(r"/[\w@]+", text, re.ASCII):
                message["entities"] = [{"type": "bot_command", "offset": 0, "length": command.end()}]
        if topic:
            message |= self._inside(chat, message["from"], topic)
        message |= extra
        self.chats[message["chat"]["id"]] = message["chat"]
        return self._run(self._deliver(message=message))

    def _inside(self, chat, sender, topic):
        """A topic begins with a service note, and a message that replies to nothing else replies to that."""
        fields = {"message_thread_id": topic, "is_topic_message": True}
        note = {"message_id": topic, "date": int(time.time()), "chat": chat, "from": sender, **fields}
        note["forum_topic_created"] = {"name": f"Topic {topic}", "icon_color": 0x6FB9F0}
        if (chat["id"], topic) not in self.topics:
            self.topics.add((chat["id"], topic))
            self._run(self._deliver(message=note))
        return fields | {"reply_to_message": note}

    def delete_topic(self, user_id, topic):
        """The bot is not told: it finds out by being refused."""
        self.topics.remove((user_id, topic))

    def edit(self, update, **changes):
        """A user edits the message that `write` returned."""
        message = update["message"] | {"edit_date": int(time.time())} | changes
        return self._run(self._deliver(edited_message=message))

    def upload(self, data, **fields):
        """The fields that describe a file in a message."""
        file_id = f"file{len(self._files)}"
        self._files[file_id] = data
        return {"file_id": file_id, "file_unique_id": f"u{file_id}", "file_size": len(data), **fields}

    def photo(self, data):
        """In several sizes, of which only the largest is the picture."""
        return [self.upload(b"thumbnail", width=90, height=60), self.upload(data, width=1280, height=853)]

    def stop(self, user_id):
        """A user presses the stop button of the draft on their screen."""
        draft = self.showing.pop(user_id)
        assert draft["can_stop"]
        stopped = {"chat": self.chats[user_id], "draft_id": draft["draft_id"]}
        return self._run(self._deliver(stopped_message_generation=stopped))

    def as_message(self, sent):
        """What the bot sent, in the form that a reply to it carries."""
        return self._message(sent)

    def press(self, user_id, callback_data):
        """A user presses a button, which the bot need not have sent."""
        self.chats.setdefault(user_id, {"id": user_id, "type": "private"})
        query = {
            "id": str(next(self._ids)),
            "from": person(user_id),
            "chat_instance": "1",
            "data": callback_data,
        }
        if sent := self._keyboards.get((user_id, callback_data)):
            query["message"] = self._message(sent)
        else:  # how Telegram shows a message that is no longer accessible
            query["message"] = {"message_id": next(self._ids), "date": 0, "chat": self.chats[user_id]}
        self._open_queries.add(query["id"])
        return self._run(self._deliver(callback_query=query))

    def wait_for(self, count, timeout=60):
        """Blocks until the bot has sent `count` messages in all."""
        deadline = time.monotonic() + timeout
        while len(self.sent) < count:
            assert time.monotonic() < deadline, f"wanted {count} messages: {self.sent=}, {self.refused=}"
            time.sleep(0.01)
        return self.sent

    def fail_next(self, method, status, retry_after=None):
        self._failures[method.lower()].append((status, retry_after))

    def recover(self):
        self._failures.clear()

    async def _deliver(self, **content):
        update = {"update_id": next(self._update_ids), **content}
        if not self._allowed_updates or content.keys() & self._allowed_updates:
            self.pending = [*self.pending, update]
        return update

    def error(self, status, message, retry_after=None):
        body = {"ok": False, "error_code": status, "description": message}
        if retry_after is not None:
            body["parameters"] = {"retry_after": retry_after}
        return web.json_response(body, status=status)

    async def handle(self, request):
        if file := re.fullmatch(rf"/file/bot{self.token}/files/(\w+)", request.path):
            return self._download(file[1])
        path = re.fullmatch(r"/bot([^/]+)/(\w+)", request.path)
        require(path, f"Not Found: {request.path}", 404)
        if path[1] != self.token:
            return self.error(401, "Unauthorized")
        method = path[2].lower()
        handlers = {
            "getme": self._get_me,
            "getupdates": self._get_updates,
            "setwebhook": self._set_webhook,
            "deletewebhook": self._delete_webhook,
            "getwebhookinfo": self._get_webhook_info,
            "sendmessage": self._send_message,
            "sendmessagedraft": self._send_draft,
            "sendphoto": self._send_photo,
            "senddocument": self._send_document,
            "getfile": self._get_file,
            "sendchataction": self._send_chat_action,
            "setmycommands": self._set_my_commands,
            "answercallbackquery": self._answer_callback_query,
            "editmessagereplymarkup": self._edit_reply_markup,
        }
        require(method in handlers, f"Not Found: method {path[2]}", 404)
        form = {**request.query, **await request.post()}
        chat = form.get("chat_id") if method in SENDING else None
        failure = self._flooded(chat) if chat else None
        if method in ("sendmessagedraft", "sendchataction"):
            failure = failure or self._too_many_drafts(form.get("chat_id"))
        if failure or self._failures[method]:
            status, retry_after = failure or self._failures[method].pop(0)
            if chat and retry_after:
                self._banned_until[chat] = time.monotonic() + retry_after
            return self.error(status, HTTPStatus(status).phrase, retry_after)
        try:
            result = await handlers[method](form)
            await asyncio.sleep(self.latency)
            return web.json_response({"ok": True, "result": result})
        except Declined as error:
            return self.error(error.status, str(error))

    def _flooded(self, chat):
        now = time.monotonic()
        self.too_soon += now < self._banned_until[chat]
        if self.flood_limit:
            most, seconds = self.flood_limit
            self._recent[chat] = recent = [at for at in self._recent[chat] if now - at < seconds]
            if len(recent) >= most:
                self.floods += 1
                return 429, math.ceil(recent[0] + seconds - now)
            recent.append(now)
        return None

    def _too_many_drafts(self, chat):
        now, times = time.monotonic(), self._recent[chat, "drafts"]
        if any(sum(now - at < seconds for at in times) >= most for most, seconds in self.draft_limits):
            self.floods += 1
            return 429, 1
        times.append(now)
        return None

    def _topic(self, form):
        topic = int(form.get("message_thread_id", 0)) or None
        if topic and (int(form["chat_id"]), topic) not in self.topics:
            raise Declined("Bad Request: message thread not found")
        return topic

    def _download(self, file_id):
        if self._failures["download"]:
            return web.Response(status=self._failures["download"].pop(0)[0])
        self.downloads.append(file_id)
        return web.Response(body=self._files[file_id])

    def _chat_id(self, form):
        chat_id = int(form.get("chat_id", 0))
        check(chat_id in self.chats, "chat not found")
        if chat_id in self.blocked:
            raise Declined("Forbidden: bot was blocked by the user", 403)
        return chat_id

    def _message(self, sent):
        message = {name: sent[name] for name in ("message_id", "date", "text", "entities") if sent[name]}
        if sent["topic"]:
            message |= {"message_thread_id": sent["topic"], "is_topic_message": True}
        if buttons(sent["reply_markup"]):
            message["reply_markup"] = sent["reply_markup"]
        return message | {"chat": self.chats[sent["chat_id"]], "from": self.me}

    def _set_markup(self, sent, markup):
        sent["reply_markup"] = markup
        for button in buttons(markup):
            self._keyboards[sent["chat_id"], button.get("callback_data")] = sent

    async def _get_me(self, form):
        return self.me

    async def _set_webhook(self, form):
        url = urlsplit(form["url"])
        if url.scheme != "https":
            raise Declined("Bad Request: bad webhook: An HTTPS URL must be provided for webhook")
        check(url.port in (None, 80, 88, 443, 8443), "bad webhook: Webhook can be set up only on some ports")
        check(re.fullmatch(r"[\w-]{0,256}", form.get("secret_token", ""), re.ASCII), "bad secret token")
        check(form.get("max_connections") == "1", "this stand-in posts one update at a time")
        check("drop_pending_updates" not in form, "that would lose messages")
        self._allowed_updates = json.loads(form.get("allowed_updates", "[]"))
        self.webhook = form
        self._posting = self._posting or asyncio.create_task(self._post_updates())
        return True

    async def _delete_webhook(self, form):
        check("drop_pending_updates" not in form, "that would lose messages")
        self.webhook = None
        return True

    async def _get_webhook_info(self, form):
        info = {"url": self.webhook["url"] if self.webhook else "", "has_custom_certificate": False}
        for status in self.posts:
            if status != 200:
                reason = f"Wrong response from the webhook: {status}" if status else "Connection refused"
                info["last_error_message"] = reason
        return info | {"pending_update_count": len(self.pending)}

    async def _post_updates(self):
        async with ClientSession() as session:
            while True:
                if not (self.webhook and self.proxy and self.pending):
                    await asyncio.sleep(0.01)
                    continue
                update, url, status = self.pending[0], urlsplit(self.webhook["url"]), None
                secret = self.webhook.get("secret_token", "")
                headers = {"Host": url.netloc, "X-Telegram-Bot-Api-Secret-Token": secret}
                with suppress(ClientError):
                    async with session.post(self.proxy(update) + url.path, json=update, headers=headers) as r:
                        status = r.status
                self.posts.append(status)
                if status == 200:
                    self.pending = self.pending[1:]
                else:
                    await asyncio.sleep(0.1)

    async def _get_updates(self, form):
        if self.webhook:
            raise Declined("Conflict: can't use getUpdates method while webhook is active", 409)
        self._poller = poller = object()
        if "allowed_updates" in form:
            self._allowed_updates = json.loads(form["allowed_updates"])
        offset = int(form.get("offset", 0))
        if offset < 0:
            self.pending = self.pending[offset:]
        self.pending = [update for update in self.pending if update["update_id"] >= offset]
        deadline = time.monotonic() + int(form.get("timeout", 0))
        while not self.pending and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
            if self._poller is not poller:
                raise Declined("Conflict: terminated by other getUpdates request", 409)
        return self.pending[: min(100, int(form.get("limit", 100)))]

    async def _send_message(self, form):
        chat_id, text = self._chat_id(form), form.get("text", "")
        entities = json.loads(form.get("entities", "[]"))
        check("parse_mode" not in form, "this stand-in parses no markup, send entities")
        check_text(text, entities)
        preview = not json.loads(form.get("link_preview_options", "{}")).get("is_disabled")
        return self._post(form, {"chat_id": chat_id, "text": text, "entities": entities, "preview": preview})

    def _post(self, form, sent):
        sent |= {"message_id": next(self._ids), "date": int(time.time()), "topic": self._topic(form)}
        self._set_markup(sent, read_markup(form))
        self.showing.pop(sent["chat_id"], None)
        self.sent.append(sent)
        return self._message(sent)

    async def _send_draft(self, form):
        chat_id, text = self._chat_id(form), form.get("text", "")
        entities = json.loads(form.get("entities", "[]"))
        check(self.chats[chat_id]["type"] == "private", "drafts are for private chats only")
        check(int(form.get("draft_id", 0)), "draft_id must be non-zero")
        check("parse_mode" not in form, "this stand-in parses no markup, send entities")
        check_text(text, entities, may_be_empty=True)
        draft = {"chat_id": chat_id, "draft_id": int(form["draft_id"]), "text": text, "entities": entities}
        draft["topic"] = self._topic(form)
        self.showing[chat_id] = draft | {"can_stop": form.get("can_stop") == "true", "after": len(self.sent)}
        self.drafts.append(self.showing[chat_id])
        return True

    async def _send_photo(self, form):
        name, data = read_upload(form, "photo", 10 * MB)
        if not data.startswith(b"\x89PNG\r\n\x1a\n"):  # the only format that the product sends as a photo
            raise Declined("Bad Request: IMAGE_PROCESS_FAILED")
        sides = struct.unpack(">II", data[16:24])
        if sum(sides) > 10_000 or max(sides) > 20 * min(sides):
            raise Declined("Bad Request: PHOTO_INVALID_DIMENSIONS")
        return self._post_file(form, "photo", name, data)

    async def _send_document(self, form):
        return self._post_file(form, "document", *read_upload(form, "document", 50 * MB))

    def _post_file(self, form, kind, name, data):
        caption = form.get("caption", "")
        check("parse_mode" not in form, "this stand-in parses no markup, send entities")
        check(units(caption) <= 1024, "message caption is too long")
        sent = {"chat_id": self._chat_id(form), "text": "", "entities": []}
        return self._post(form, sent | {"kind": kind, "name": name, "data": data, "caption": caption})

    async def _get_file(self, form):
        check(form.get("file_id") in self._files, "invalid file_id")
        file_id = form["file_id"]
        if len(self._files[file_id]) > 20 * MB:
            raise Declined("Bad Request: file is too big")
        return {"file_id": file_id, "file_unique_id": f"u{file_id}", "file_path": f"files/{file_id}"}

    async def _send_chat_action(self, form):
        check(form.get("action") in ACTIONS.split(), "wrong parameter action in request")
        self.action_topics.append(self._topic(form))
        self.actions.append((self._chat_id(form), form["action"]))
        return True

    async def _set_my_commands(self, form):
        commands, language = json.loads(form["commands"]), form.get("language_code", "")
        check(len(commands) <= 100, "BOT_COMMANDS_TOO_MUCH")
        check(re.fullmatch(r"([a-z]{2})?", language), "invalid language code specified")
        for command in commands:
            check(re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]), "BOT_COMMAND_INVALID")
            check(1 <= len(command["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
        scope = json.loads(form.get("scope", '{"type": "default"}'))
        check(scope["type"] in ("default", "chat"), "this stand-in knows no such scope")
        if scope["type"] == "chat":
            check(scope["chat_id"] in self.chats, "chat not found")
            self.menus[scope["chat_id"]] = commands
        else:
            self.commands[language] = commands
        return True

    async def _answer_callback_query(self, form):
        check(len(form.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
        check(form.get("callback_query_id") in self._open_queries, "query is too old or query ID is invalid")
        self._open_queries.remove(form["callback_query_id"])
        self.answers.append(form)
        return True

    async def _edit_reply_markup(self, form):
        wanted, markup = (self._chat_id(form), int(form["message_id"])), read_markup(form)
        sent = next((sent for sent in self.sent if (sent["chat_id"], sent["message_id"]) == wanted), None)
        if sent is None:
            raise Declined("Bad Request: message to edit not found")
        if markup == sent["reply_markup"]:
            raise Declined("Bad Request: message is not modified")
        self._set_markup(sent, markup)
        return self._message(sent)
