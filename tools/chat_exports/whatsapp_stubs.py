"""What WhatsApp writes in place of a message or beside it, in the phone's language."""

import re

_OWN = "\u200e"  # an iPhone puts this before all that WhatsApp wrote itself, in any language
_MARKS = re.compile("[\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_EDITED = re.compile(
    r"<[^<>\n]{0,40}(?:\bedit|измен|редакт|змінено|редаг|bearbeit|modifi|bewerkt|edytow|düzenlen)[^<>\n]{0,20}>\Z",
    re.IGNORECASE,
)
_SENTENCES = (
    "null",
    "this message was deleted(?: by .{1,60})?|you deleted this message(?: as admin)?",
    "(?:данное|это) сообщение удалено(?: админ.{1,60})?|вы удалили (?:данное|это) сообщение",
    "це повідомлення (?:було )?видалено|ви видалили це повідомлення",
    "diese nachricht wurde gelöscht|du hast diese nachricht gelöscht",
    "se eliminó este mensaje|este mensaje fue eliminado|eliminaste este mensaje",
    "ce message a été supprimé|vous avez supprimé ce message",
    "questo messaggio è stato eliminato|hai eliminato questo messaggio",
    "(?:esta mensagem foi|mensagem) apagada|(?:você )?apagou esta mensagem",
    "dit bericht is verwijderd|(?:je hebt|u hebt) dit bericht verwijderd",
    "ta wiadomość została usunięta|bu mesaj silindi|bu mesajı sildiniz",
    "missed (?:group )?(?:voice|video) call|пропущенный (?:групповой )?(?:аудио|видео)звонок",
    "waiting for this message.{0,40}|ожидание сообщения.{0,60}",
    "messages and calls are end-to-end encrypted.*|сообщения и звонки защищены сквозным шифрованием.*",
    "(?:image|video|audio|sticker|gif|document|contact card) omitted",
    # <Media omitted> in any language, but not a typed <sigh>
    r"<(?![a-z]+>)[^\W\d_](?:[^\W\d_]|[ '’-]){2,50}>",
    r"<[^<>:]{2,20}: [^<>]{1,200}\.\w{2,5}>",
    r"[a-z]{3}-\d{8}-wa\d+\.\w* \([^()]{2,30}\)",
    r".{1,200}\.\w{2,5} \((?:file attached|файл (?:добавлен|прикрепл[её]н|додано)|datei angehängt"
    r"|archivo adjunto|fichier joint|file allegato|arquivo anexado)\)",
)
_STUB = re.compile(rf"(?:{'|'.join(_SENTENCES)})\.?", re.IGNORECASE)


def visible(text: str) -> str:
    return _MARKS.sub("", text).strip()


def typed_text(text: str, is_iphone: bool, has_attachment: bool) -> str:
    """What the sender wrote: a caption stays, and so does the wording of an edited message."""
    if is_iphone:
        before, mark, last = text.rstrip().rpartition(_OWN)
        if mark and "\n" not in last and (has_attachment or re.fullmatch("<[^<>]+>", last)):
            text = before.rpartition(f" • {_OWN}")[0] or before  # a document's name, and its pages
        if text.lstrip(" ").startswith(_OWN) and not visible(text).startswith("@"):
            text = text.partition("\n")[2]
    first, _, rest = (text := _EDITED.sub("", visible(text)).rstrip()).partition("\n")
    return rest if _STUB.fullmatch(first.strip()) else text
