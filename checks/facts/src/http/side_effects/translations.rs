//! Actions named in other languages than English. Words are listed in lower case, without accents.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::text::words::words;

/// Adding, confirming and signing out, in German, French, Spanish, Portuguese, Italian, Dutch,
/// Polish, Swedish, Turkish and Russian.
#[rustfmt::skip]
pub(super) const CLICKS: &[&str] = &[
    "abmelden", "aktivieren", "bestaetigen", "bestatigen", "hinzufuegen", "hinzufugen",
    "activer", "ajouter", "confirmer", "deconnexion", "valider",
    "activar", "adicionar", "agregar", "anadir", "confirmar",
    "aggiungere", "aggiungi", "confermare",
    "afmelden", "bevestigen", "toevoegen", "uitloggen",
    "dodaj", "potwierdz", "wyloguj", "ekle", "добавить",
];
/// Removing, sending and restarting, in the same languages.
#[rustfmt::skip]
pub(super) const EFFECTS: &[&str] = &[
    "abbestellen", "absenden", "deaktivieren", "entfernen", "leeren", "leert", "loeschen", "loschen", "neustarten",
    "senden", "stornieren", "zuruecksetzen", "zurucksetzen",
    "annuler", "desabonner", "desactiver", "desinscription", "desinscrire", "effacer", "envoie", "envoyer", "purger",
    "redemarrer", "reinitialiser", "supprimer", "vider",
    "anular", "borra", "borrar", "cancelar", "desactivar", "eliminar", "envia", "enviar", "limpiar", "purgar",
    "reiniciar", "restablecer", "vaciar",
    "apagar", "deletar", "desativar", "esvaziar", "excluir", "limpar", "redefinir",
    "annullare", "cancellare", "disattivare", "disiscriviti", "eliminare", "invia", "inviare", "riavviare", "rimuovi",
    "svuotare",
    "annuleren", "legen", "uitschrijven", "verwijderen", "wissen",
    "anuluj", "usun", "wyczysc", "avbryt", "avregistrera", "radera", "rensa", "iptal", "sil", "temizle",
    "отменить", "отписаться", "очистить", "сбросить", "удалить",
];
/// Alone, these name a page: `wissen` is Dutch for "erase" and German for "knowledge".
const AMBIGUOUS: [&str; 3] = ["legen", "sil", "wissen"];
/// What is acted on, and the small words around it.
#[rustfmt::skip]
const OBJECTS: &[&str] = &[
    "a", "account", "al", "alle", "alles", "ao", "article", "artikel", "au", "bestelling", "bestellung", "cache", "carrello",
    "carrinho", "carrito", "cesta", "commande", "compte", "conta", "cuenta", "das", "dados", "daten", "dati", "datos",
    "de", "den", "do", "donnees", "du", "el", "il", "konto", "koszyka", "la", "le", "les", "ma", "mi", "mon", "newsletter",
    "ordine", "panier", "pedido", "sepete", "todo", "todos", "tous", "tout", "tudo", "tutto", "warenkorb", "winkelwagen", "zum",
];
/// Chinese, Japanese and Korean set no spaces, so a short name is searched for these.
const SIGNS: [&str; 10] =
    ["删除", "刪除", "清空", "清除", "取消", "退订", "削除", "キャンセル", "삭제", "취소"];
const SHORT_NAME: usize = 8;
/// An infinitive's ending, and that of the form which describes or orders the action.
const ENDINGS: [(&str, &str); 7] =
    [("are", "a"), ("ar", "a"), ("er", "e"), ("ir", "i"), ("ere", "e"), ("en", "t"), ("en", "et")];

/// Whether a part of a URL is an order and no more, as `vider-le-cache` is, and the title
/// `eliminar-manchas` is not.
pub(super) fn is_order(name: &str, verbs: &[&str]) -> bool {
    let name = percent_decode_str(name).decode_utf8_lossy();
    let name = super::stem(&name);
    let words = plain_words(name);
    let is_object = |word: &&String| {
        OBJECTS.contains(&word.as_str()) || word.bytes().all(|it| it.is_ascii_digit())
    };
    let mut rest = words.iter().filter(|word| !is_object(word));
    let has_object = words.iter().any(|word| is_object(&word));
    let is_plain = |word: &String| has_object || !AMBIGUOUS.contains(&word.as_str());
    rest.next().is_some_and(|word| is_one_of(word, verbs) && is_plain(word))
        && rest.next().is_none()
        || name.chars().count() <= SHORT_NAME && has_sign(name)
}

/// Whether any word of an operation's name or prose is such a verb.
pub fn is_spoken_of(text: &str) -> bool {
    let is_verb = |word: &String| is_one_of(word, CLICKS) || is_one_of(word, EFFECTS);
    plain_words(text).iter().any(is_verb) || has_sign(text)
}

fn has_sign(text: &str) -> bool {
    SIGNS.iter().any(|sign| text.contains(sign))
}

fn is_one_of(word: &str, verbs: &[&str]) -> bool {
    let is_form = |verb: &str, (infinitive, told): (&str, &str)| {
        verb.strip_suffix(infinitive).is_some_and(|stem| word.strip_prefix(stem) == Some(told))
    };
    // Short forms such as `vide` are other words too often, and one is English.
    let may_be_form = word.len() > 5 && word != "active";
    verbs
        .iter()
        .any(|verb| *verb == word || may_be_form && ENDINGS.iter().any(|it| is_form(verb, *it)))
}

fn plain_words(text: &str) -> Vec<String> {
    words(&text.nfd().filter(|it| !matches!(it, '\u{300}'..='\u{36f}')).collect::<String>())
}
