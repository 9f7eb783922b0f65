"""Small exports, in the shapes that the programs write."""


def chatgpt(text, chat="c", **fields):
    message = {"author": {"role": "assistant"}, "content": {"parts": [text]}, **fields}
    return {"id": chat, "create_time": 1740823200.5, "mapping": {"n": {"message": message}}}


def page(title, *messages):
    header = (
        f'<div class="page_header"><div class="content"><div class="text bold">\n{title}\n</div></div></div>'
    )
    day = '<div class="message service" id="message-1"><div class="body details">1 May 2024</div></div>'
    history = f'<div class="history">{day}{"".join(messages)}</div>'
    return f'<!DOCTYPE html>\n<html><body><div class="page_wrap">{header}{history}</div></body></html>'


def post(number, sender, text, more="", zone=" UTC+03:00"):
    name = f'<div class="from_name">\n{sender}\n</div>' if sender else ""
    return (
        f'<div class="message default clearfix" id="message{number}">'
        '<div class="pull_left userpic_wrap"><div class="initials">A</div></div><div class="body">'
        f'<div class="pull_right date details" title="01.05.2024 09:{number:02}:00{zone}">09:00</div>'
        f"{name}{more}" + (f'<div class="text">\n{text}\n   </div>' if text else "") + "</div></div>"
    )
