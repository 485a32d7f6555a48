"""What the name of a mail folder, or a Gmail label, says about the mail in it."""

import re
import unicodedata
from functools import lru_cache

from spamfilter.sources.labels import HAM, SPAM, plain
from spamfilter.sources.selection import DRAFTS, SENT, TRASH, nested

_NAMES = {
    SPAM: """spam, spams, junk, junk mail, junkmail, junk email, junk e mail, bulk, bulk mail,
        spamverdacht, unerwünscht, courrier indésirable, indésirables, pourriel, pourriels,
        correo no deseado, no deseado, correo basura, correu brossa, posta indesiderata,
        indesiderata, lixo eletrônico, lixo eletrónico, e mail de lixo, ongewenste e mail,
        ongewenst, skräppost, søppelpost, uønsket post, uønsket mail, uønsket e post, roskaposti,
        wiadomości śmieci, nevyžádaná pošta, levélszemét, gereksiz, gereksiz e posta, istenmeyen,
        ανεπιθύμητα, спам, нежелательная почта, ספאם, דואר זבל, الرسائل غير المرغوب فيها, स्पैम,
        จดหมายขยะ, สแปม, thư rác, 迷惑メール, 垃圾邮件, 垃圾郵件, 스팸, 스팸함, 스팸편지함,
        정크 메일""",
    HAM: """ham, hams, inbox, not spam, notspam, non spam, nonspam, no spam, nospam, not junk,
        legit, legitimate, posteingang, boîte de réception, recibidos, bandeja de entrada,
        safata d'entrada, posta in arrivo, caixa de entrada, postvak in, inkorg, inkorgen,
        innboks, indbakke, postilaatikko, saapuneet, odebrane, skrzynka odbiorcza, doručené,
        doručená pošta, beérkező levelek, mesaje primite, gelen kutusu, εισερχόμενα, входящие,
        вхідні, דואר נכנס, البريد الوارد, इनबॉक्स, กล่องจดหมาย, hộp thư đến, kotak masuk,
        受信トレイ, 受信箱, 收件箱, 收件匣, 받은편지함, 받은 편지함""",
    TRASH: """trash, bin, deleted, deleted items, deleted messages, papierkorb, gelöscht,
        gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés, papelera,
        elementos eliminados, paperera, cestino, posta eliminata, lixeira, lixo, caixote do lixo,
        itens excluídos, itens eliminados, prullenbak, verwijderde items, papperskorg,
        papperskorgen, borttaget, papirkurv, slettet post, roskakori, kosz, elementy usunięte,
        koš, kôš, odstraněná pošta, kuka, coș de gunoi, çöp kutusu, silinmiş öğeler,
        κάδος απορριμμάτων, корзина, удаленные, удалённые, кошик, אשפה, المهملات, ट्रैश, ถังขยะ,
        thùng rác, sampah, ゴミ箱, ごみ箱, 削除済みアイテム, 已删除, 已删除邮件, 垃圾桶, 휴지통""",
    DRAFTS: """drafts, draft, templates, outbox, unsent messages, entwürfe, entwurf, postausgang,
        brouillons, brouillon, borradores, borrador, esborranys, bozze, bozza, rascunhos,
        rascunho, concepten, utkast, kladder, luonnokset, wersje robocze, kopie robocze, koncepty,
        piszkozatok, ciorne, taslaklar, πρόχειρα, черновики, чернетки, טיוטות, المسودات, ड्राफ़्ट,
        ร่างจดหมาย, thư nháp, draf, 下書き, 草稿, 草稿箱, 임시보관함""",
    SENT: """sent, sent mail, sentmail, sent items, sent messages, chat, chats, gesendet,
        gesendete elemente, gesendete objekte, envoyés, envoyé, messages envoyés,
        éléments envoyés, enviados, enviado, enviadas, elementos enviados, itens enviados,
        e mails enviados, correio enviado, enviats, inviati, inviata, posta inviata, verzonden,
        verzonden items, verzonden berichten, skickat, skickade, sendt, sendte, sendt post,
        lähetetyt, wysłane, elementy wysłane, odesláno, odeslané, odeslaná pošta, elküldött,
        elküldött levelek, trimise, gönderilmiş postalar, gönderilenler, gönderildi,
        gönderilmiş öğeler, απεσταλμένα, отправленные, надіслані, נשלח, דואר יוצא, البريد المرسل,
        भेजे गए, ส่งแล้ว, đã gửi, terkirim, 送信済み, 送信済みメール, 送信済みアイテム, 已发送,
        已发邮件, 已发送邮件, 寄件備份, 보낸편지함""",
}
_FILINGS = {name.strip(): filing for filing, names in _NAMES.items() for name in names.split(",")}

_SUFFIXES = re.compile(r"(\.(mbox|mbx|mbs|sbd|txt|csv|tsv|jsonl|zip|tar|tgz|gz|bz2|xz))+$", re.I)
# Corpora and clients number their folders: easy_ham_2, 20030228_spam, Sent-1.
_NUMBERING = re.compile(r"^[\d ]*(easy |hard )?|[\d ]+$")
_MODIFIED_UTF7 = re.compile(r"&([A-Za-z0-9+,]+)-")


@lru_cache(maxsize=1024)
def folder_filing(name: str) -> str | None:
    """The filing for a folder or mailbox file: `Junk`, `spam.mbox.gz`, `.INBOX.Junk.Old`."""
    name = _MODIFIED_UTF7.sub(_from_utf7, _SUFFIXES.sub("", name))
    is_dotted_path = name.lower().startswith((".", "inbox.", "[gmail].", "[google mail]."))
    filing = None
    for level in name.split(".") if is_dotted_path else [name]:
        filing = nested(filing, _FILINGS.get(_NUMBERING.sub("", _key(level))))
    return filing


@lru_cache(maxsize=1024)
def gmail_filing(labels: str) -> str | None:
    """The filing for the decoded value of X-Gmail-Labels. Only whole labels count."""
    found = {_FILINGS.get(_key(label)) for label in re.findall(r'\s*"[^"]*"|[^,]+', labels)}
    return next((filing for filing in (SPAM, TRASH, DRAFTS, SENT, HAM) if filing in found), None)


def _key(name: str) -> str:
    # macOS stores accents as separate characters, and a Turkish İ lowers to i and a dot.
    return plain(unicodedata.normalize("NFC", name).replace("İ", "i"))


def _from_utf7(match: re.Match[str]) -> str:
    return f"+{match[1].replace(',', '/')}-".encode().decode("utf-7", "replace")
