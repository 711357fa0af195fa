// Words that pages use, in many languages. They are hints: what a press brings decides.

const anyWord = (words: string): RegExp => new RegExp(`^(?:${words.trim().split(/\s+/).join('|')})$`, 'u');

export const NEXT_WORD = anyWord(`
  next older forward weiter nächste[nrs]? naechste vor vorwärts ältere suivante?s? prochaine siguientes? próxim[oa]s?
  seguinte avançar successiv[aoie] prossim[ao] avanti volgende verder nästa neste næste næsta seuraavat? następn[aey] dalej
  další ďalšia ďalej következő tovább următoa?r(?:ea?|ul)? înainte sonraki ileri следующ\\p{L}+ далее дальше впер[её]д
  наступн\\p{L}+ далі следващ\\p{L}* напред επόμεν\\p{L}+ sljedeća sledeća naslednja järgmine nākam\\p{L}+ kitas toliau
  següent berikutnya selanjutnya seterusnya tiếp sau susunod التالي التالية הבא بعدی बाद अगला आगे পরবর্তী`);

export const MORE_WORD = anyWord(`
  more mehr weitere plus davantage más mas mais més altri altro altre ancora più meer fler flere mer mere meira lisää
  więcej více viac további több multe? daha devamı ещ[её] больше ще більше още повече περισσότερα više več rohkem vairāk
  daugiau lainnya lagi banyak thêm المزيد עוד بیشتر और আরও`);

export const PREVIOUS_WORD = anyWord(`
  prev previous newer back zurück vorherige[nrs]? neuere précédente?s? anterior(?:es)? precedent[ei] indietro vorige
  föregående forrige edellinen edelliset poprzedni[ae]? wstecz předchozí előző înapoi önceki geri предыдущ\\p{L}+ назад
  попередн\\p{L}+ προηγούμεν\\p{L}+ sebelumnya trước السابق הקודם قبلی पिछला`);

export const EDGE_WORD = anyWord(`
  first last erste letzte première premier dernière dernier primera primeira última último prima ultima eerste laatste
  första sista pierwsza ostatnia первая последняя top`);

export const FILLER_WORD = anyWord(`
  load show view see get go to the page pages results items posts entries laden anzeigen zeigen seite ergebnisse
  voir afficher charger de d en résultats ver cargar mostrar carregar página pagina resultados carica mostra vedi di
  risultati laad toon resultaten visa ladda vis sida side näytä lataa sivu pokaż załaduj wczytaj zobacz strona načíst
  zobrazit mai fazla göster yükle sayfa показать загрузить страница показати muat lihat tampilkan lebih halaman xem trang
  theo عرض تحميل`);

// Scripts that put no spaces between words.
export const NEXT_PHRASE = /次|つぎ|下一?[页頁]|后一?页|後一?頁|다음|ถัดไป|ต่อไป/u;
export const MORE_PHRASE = /もっと|さらに|続き|更多|더\s?보기|เพิ่มเติม/u;
export const PREVIOUS_PHRASE = /前[への一页頁]|戻る|上一?[页頁]|이전|ก่อนหน้า/u;

export const NEXT_SYMBOL = /^[>›→▶►▸❯⟩〉＞➔➜➡⇒⮞»≫]+$/u;
export const PREVIOUS_SYMBOL = /^[<‹←◀◄◂❮⟨〈＜⬅⇐⮜«≪]+$/u;

/** What Dowser never presses: whatever buys, deletes, submits, subscribes or consents. */
export const HARMFUL = new RegExp(
  [
    '(?<!\\p{L})(?:add|buy|order|pay|like|vote|book|bid|join|follow|send|save|post|apply|allow|agree|ok|clear|reset|köp|kup|osta)(?!\\p{L})',
    '(?<!\\p{L})(?:cart|basket|checkout|purchase|delete|remove|destroy|submit|(?:un)?subscri|newsletter|sign ?(?:up|in|out)|log ?(?:in|out)',
    'register|accept|consent|donate|confirm|upgrade|wishlist|reserv|archive(?!\\p{L})|kaufen|bestell|warenkorb|löschen|entfernen|senden',
    'absenden|abonn|anmelden|abmelden|akzept|zustimm|acheter|command|panier|ajouter|supprim|envoyer|inscri|compra|carrito|carrinho|añadir',
    'adicionar|elimin|borrar|excluir|apagar|envia|suscri|assinar|aceptar|aceitar|acquist|carrello|aggiungi|cancell|invia|iscriv|accett',
    'kopen|winkelwagen|verwijder|verstuur|varukorg|radera|prenumer|poista|tilaa|koszyk|usuń|wyślij|zapisz|koupit|smazat|sepet|satın|abone',
    'купи|корзин|удали|отправ|подпис|приня|заказ|اشتر|حذف)',
    '購入|カート|削除|送信|登録|同意|购买|購買|购物车|删除|刪除|提交|订阅|訂閱|구매|장바구니|삭제|구독|동의',
  ].join('|'),
  'u',
);

/** Headings over lists that are not what the page is about. */
export const ASIDE_HEADING =
  /you (?:may|might)|popular (?:right )?now|trending now|also (?:like|bought|viewed)|related|recommend|recently viewed|similar|sponsored|gefallen|empfehl|ähnliche|aimere[zr]|similaires|recommand|te (?:puede|podría)|relacionad|recomend|potrebbe|correlati|consigliat|gerelateerd|aanbevolen|podobne|polecane|похожие|рекоменд|おすすめ|関連|推荐|推薦|추천/iu;

export const NOTHING_FOUND =
  /\b(?:no|0|zero) (?:\p{L}+ )?(?:results?|match|items?|records?|entries|data|hits|\p{L}+ (?:found|yet|available))|nothing (?:found|here|to show|match)|keine (?:\p{L}+ )?(?:ergebnis|treffer|einträge|gefunden)|aucune? |sin resultados|no se encontr|no hay |nenhum|nessun|geen (?:\p{L}+ )?(?:resultat|gevonden)|inga (?:resultat|träffar)|brak wyników|не найден|見つかりません|没有找到|暂无|없습니다/iu;

export const RESULTS_WORD =
  /results?|items|records|entries|rows|matches|products|listings|ergebnisse|treffer|einträge|résultats|resultados|risultati|resultaten|träffar|wyników|результат\p{L}*|件/iu;

export const CHALLENGE =
  /captcha|verify (?:that )?you are (?:a )?human|are you a robot|checking your browser|just a moment|access denied|unusual traffic|attention required|you have been blocked/i;

export const FOUND_WORD = /found|gefunden|trouvée?s|encontrad[oa]s|trovat[ei]|gevonden|hittade|in total|insgesamt/u;

export const TROUBLE =
  /went wrong|\berror\b|try again|failed|unavailable|could ?n.t load|fehler|erneut versuch|erreur|réessay|int[eé]ntalo|errore|ошибк|エラー|错误|오류/iu;

export const GONE =
  /not found|(?:not|n.t) (?:be )?f(?:ou|i)nd|no longer (?:available|exists?|listed|open|active)|(?:has|have) (?:expired|ended|been (?:removed|filled|deleted|discontinued))|does(?: not|n.t) exist|nicht (?:gefunden|mehr verfügbar)|introuvable|n.existe p|no encontrad|não encontrad|non trovat|niet gevonden|hittades inte|nie znaleziono|не найден|見つかりません|未找到/iu;

export const GONE_CODE = /^(?:(?:http|error|fehler|erreur|oops)\W*)*4(?:04|10)(?:\W*$|\W+(?:error|page|gone|not))/;

/** What a notice is about, as against a sentence in a description. */
export const GONE_SUBJECT =
  /\b(?:this|that|the|requested|your) (?:requested )?(?:page|url|job|post(?:ing)?|position|role|vacancy|listing|ad(?:vert)?|offer|product|item|article|profile|event|content)\b|^\W*(?:sorry|oops|unfortunately|leider|désolé|lo sentimos)|\b(?:diese[rs]?|seite|cette|página|pagina|sidan)\b|страниц|ページ|页面/iu;

export const OUTAGE =
  /(?:down|closed|offline|unavailable) for (?:\p{L}+ )?maintenance|(?:site|shop|store|service|we)(?: is| are|.re) (?:currently )?(?:under(?:going)?|performing|doing) (?:\p{L}+ )?maintenance|(?:site|service|server) (?:is )?(?:temporarily |currently )?unavailable|something went wrong|please (?:try again|refresh|reload)|try again later|session has expired|could(?: not|n.t) (?:be )?load|error establishing|(?:database|critical|fatal|application) error|an (?:unexpected )?error (?:has )?occurred|internal server error|bad gateway|too many requests|wartungsmodus|wegen wartungsarbeiten|fehler ist aufgetreten|site (?:est )?en maintenance|erreur (?:est survenue|s.est produite)|sitio (?:está )?en mantenimiento|メンテナンス中|系统维护/iu;

/** These say so only as a title: below one, "back soon" is about the stock. */
export const OUTAGE_TITLE =
  /^(?:we(?:.ll| will) be (?:right )?back|(?:be )?(?:right back|back (?:soon|shortly))|under maintenance|maintenance mode|wartungsarbeiten|(?:server )?error|oops|whoops|uh.oh)(?: soon| shortly)?\W*$/iu;

export const NO_HITS =
  /\b(?:no|0|zero) (?:search |exact )?(?:results?|match(?:es)?|hits)\b|nothing (?:was )?(?:found|matche[sd])|(?:not|n.t) (?:find|match) any|keine (?:such)?(?:ergebnis|treffer)|aucun résultat|sin resultados|nenhum resultado|nessun risultato|geen resultaten|inga (?:resultat|träffar)|brak wyników|ничего не найдено/iu;

export const STAND_INS =
  /popular|best ?sell|featured|trending|top (?:pick|sell)|instead|new (?:in|arriv)|beliebt|populaire/iu;

export const TO_CART =
  /add to (?:cart|basket|bag|trolley)|buy (?:it )?now|in den (?:warenkorb|einkaufswagen)|ajouter au panier|añadir al? (?:carrito|la cesta)|adicionar ao carrinho|aggiungi al carrello|in winkelwagen|lägg i varukorg|do koszyka|в корзину|カートに|加入购物车|장바구니/iu;

export const CONSENT =
  /cookie|consent|gdpr|privacy|tracking|datenschutz|einwillig|confidentialit|privacidad|zgod|samtycke|evästee|куки|согласи|クッキー|쿠키/i;
/** Where the choice is to consent or to pay, the refusal has one of these. */
export const OFFER = /subscri|\bpay|\bbuy|abonn|suscri|assin|abbon|prenumer|\p{Sc}/iu;
/** Labels that get past a consent notice without consenting. */
export const REFUSAL =
  /reject|declin|deny|refus|disagree|do not (?:accept|agree)|no,? thanks|(?:necessary|essential|required)(?: cookies)? only|only (?:\w+ )?(?:necessary|essential|required)|without (?:accept|agree|consent)|ablehnen|nur (?:\w+ )?(?:notwendig|erforderlich|essen)|sans accepter|rechaz|rejeit|recus|rifiut|solo (?:\w+ )?neces|weiger|alleen noodzakelijk|avvisa|avvis|afvis|neka|endast nödvändig|hylkää|odrzu|odmítn|reddet|отклон|отказ|拒否|拒绝|拒絕|거부/i;

export const MORE_THAN = /more than|over|mehr als|über|plus de|más de|più di|mais de|meer dan/;

export const INEXACT_WORD =
  /(?:about|around|over|than|up to|approx\S*|ca\.|etwa|über|environ|plus de|más de|top|last|first|show|load|next|[~>]) ?$/;

export const YES_WORD = /^(?:true|yes|y|t|1|on|ja|oui|s[iíì]m?|tak|да|✓|✔)$/i;
export const NO_WORD = /^(?:false|no|n|f|0|off|nein|nee|nej|non|não|nie|нет|✗|✘)$/i;

export const SIGN_OUT =
  /\b(?:sign|log) ?(?:out|off)\b|abmelden|déconnex|cerrar sesión|\bsair\b|\besci\b|uitloggen|logga ut|wyloguj|выйти|ログアウト|退出/iu;

export const HEADER_WORD =
  /^(?:(?:search )?(?:terms?|query|queries|keywords?)|values?|inputs?|(?:zip|post|postal) ?(?:codes?)?|plz)$/;

/** Choices that give the same records in another order or form, or that are about the whole site. */
export const NOT_A_PART =
  /\b(?:\w*sort\w*|order\w*|\w*crumbs?|by|view|mode|recent|layout|display|grid|newest|oldest|relevance|ascending|descending|per page|size|limit|length|lang\w*|locale|currency|theme)\b/;
export const ALL_WORD =
  /^(?:all|any|every\p{L}*|alle\p{L}*|tou[st]\p{L}*|tod[oa]s?|tutt[ei]|alla|kaikki|wszystk\p{L}+|все|全部|すべて|전체)(?!\p{L})/u;

export const ROW_ACTION =
  /^(?:edit|modify|copy|clone|trash|delete|remove|reply|quote|report|flag|hide|share|print|compare)\b/;

/** Tested against the words before a price. */
export const FORMER_PRICE_WORDS =
  /(?:\b(?:was|before|rrp|msrp|r\.r\.p|uvp|statt|vorher|antes|avant|prima|pvp|(?:list|regular|original|old|normal) price|prix conseillé|prezzo (?:consigliato|precedente))|^de)\W*$/;
/** Tested against the words before a price, "§", and the words after it. */
export const PRICE_ASIDE_WORDS =
  /(?:shipping|delivery|postage|versand|livraison|env[ií]o|spedizione|frete|доставк|sav(?:e|ing)|spar(?:en|st)|économis|ahorr|risparmi|econom|\bover|\babove|orders?|\d ?x(?: de)?|cuotas? de|\+)[^§]{0,12}§|§ (?:(?:\/|per|pro|par|por|a|al) ?(?:mo|month|monat|mois|mes|mese|mês|мес|kg|\d+ ?(?:g|ml)|l|litre|oz|count)\b|(?:off|shipping|delivery|postage|versand|de (?:frete|envío)|x ?\d)\b)/;

export const OUT_OF_STOCK =
  /out of stock|sold out|(?:currently|temporarily) (?:un|not )available|^(?:un|not )available|no longer available|ausverkauft|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager|vorrätig)|épuisé|rupture de stock|indisponible|agotado|sin stock|no disponible|esgotado|indisponível|esaurito|non disponibile|uitverkocht|niet (?:op voorraad|leverbaar)|slut i lager|niedostępny|vyprodáno|vypredané|nedostupn|нет в наличии|在庫切れ|売り切れ|缺货|售罄|품절/;
export const IN_STOCK =
  /in stock|auf lager|(?:sofort )?lieferbar|vorrätig|en stock|em estoque|disponibilità immediata|op voorraad|i lager|skladem|в наличии|在庫あり|有货|^(?:available|disponible|disponibile|disponível|verfügbar)\W*$/;
export const DENIAL =
  /^(?:no|not|none|nicht|nein|kein\p{L}*|pas|plus|non|não|niet|nee|ej|inte|ikke|není|nejsou|nie|не|нет)$/u;
/** What may stand before "in stock" and leave it true: a count, or a word for the thing or for now. */
export const STOCK_LEAD =
  /^(?:(?:\S+ ){0,2}[1-9]\d*\+?(?: \S+){0,3}|(?:(?:this |the )?(?:item|product|produit|produto|producto|artikel|article|товар)(?: is| ist| est)?|currently|now|still|available|sofort|noch|finns|есть)?)$/u;
export const LATER = /^(?:soon|again|alerts?|notifications?|ab|à partir|bientôt|from \d|on \d|expected)\b/;
export const PRE_ORDER = /pre-?order|vorbestell|précommande|preventa/;

/** The labels of a page's facts, by the standard field that they give. */
export const FACT_LABELS = {
  sku: /^(?:sku|ref(?:erence|érence|erencia|erência)?\.?|réf\.?|(?:product|item|article|catalog(?:ue)?|stock|part) ?(?:code|no\.?|number|id|#)|art(?:ikel)?\.?[- ]?(?:nr\.?|nummer)|bestellnummer|c[oó]d(?:e|igo|ice)?\.?(?: \p{L}+){0,2}|kod(?: produktu)?|артикул|код(?: товара)?|品番|商品(?:番号|コード|编号))$/u,
  gtin: /^(?:gtin|ean|upc|isbn|barcode)(?:[- ]?(?:\d+|code))?$/,
  brand: /^(?:brand|manufacturer|marke|hersteller|marque|marca|merk|бренд|производитель)$/,
  availability: /^(?:availability|stock|verfügbarkeit|disponibilit[éà]|disponibilidad)$/,
  author: /^(?:by|authors?|written by|posted by|autor|auteur)$/,
  date: /^(?:date|(?:date )?(?:posted|published)(?: on)?|datum|fecha|veröffentlicht)$/,
  company: /^(?:company|employer|organi[sz]ation|unternehmen|arbeitgeber|firma|entreprise|empresa|azienda)$/,
  location: /^(?:(?:job )?location|place|where|venue|city|town|(?:stand|arbeits)?ort|lieu|lugar|ubicación|luogo)$/,
  salary: /^(?:salary|pay|compensation|wage|gehalt|vergütung|salaire|rémunération|salario|sueldo)(?: range)?$/,
  start: /^(?:start(?:s| date| time)?|begin(?:s|n)?|when|date|datum|wann|début)$/,
  end: /^(?:end(?:s|e| date| time)?|until|fin)$/,
  yield: /^(?:yields?|serves|servings|makes|portionen|portions)$/,
};

export const INGREDIENTS_HEADING =
  /^\W*(?:ingredients?|zutaten|ingrédients|ingredient(?:es|i|en|er)|ingrediënten|składniki|ингредиенты|材料)\b/i;
export const STEPS_HEADING =
  /^\W*(?:instructions|directions|method|steps|preparation|zubereitung|préparation|preparaci[oó]n|preparazione|bereiding|приготовление|作り方)\b/i;
export const DESCRIPTION_HEADING =
  /^\W*(?:(?:product |job )?description|about (?:this|the) \w+|(?:produkt)?beschreibung|descripci[oó]n|descrição|descrizione|omschrijving|opis|описание)\b/i;
