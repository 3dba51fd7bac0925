"""Text and layouts for the sites in `cloak_unseen_sites`. Every name and host is made up."""

import json

# Each subject has a title and four paragraphs.
TEXT = {
    "bakery": (
        "Marlow Lane Bakery",
        "We have baked sourdough, rye and seeded loaves in the same brick oven since 1987.",
        "Our flour comes from a water mill up the valley, and each dough rests for a whole night.",
        "Celebration cakes need three days of notice. Tell us about allergies when you order.",
        "The counter opens at seven from Tuesday to Saturday and closes when the shelves are bare.",
    ),
    "school": (
        "Fernbrook Primary School",
        "Fernbrook is a village school where two hundred children learn in seven small classes.",
        "Families who want a reception place should apply to the county before mid January.",
        "Breakfast club starts at eight, and pupils can stay on for choir, chess or gardening.",
        "Please ring the office on the first morning of any absence so that we know all is well.",
    ),
    "boots": (
        "Tarnwick Ridge walking boots",
        "The Ridge is a waterproof leather boot made for long days on wet and stony ground.",
        "A cushioned midsole softens the descent, while deep rubber lugs shed mud as you walk.",
        "Each pair weighs 1,140 grams. Choose half a size up if you like to wear thick socks.",
        "Our workshop can resole them twice, and unworn pairs may be returned within thirty days.",
    ),
    "bridge": (
        "Council votes to rebuild Osier Bridge",
        "Councillors agreed on Monday to replace the crossing that last winter's floods closed.",
        "Engineers found cracks in two piers and said that repairs would cost more than new ones.",
        "Traders on the east bank say takings have halved since buses began using the ring road.",
        "Work should start in spring, with a temporary ferry carrying walkers and cyclists.",
    ),
    "queue": (
        "Retrying failed jobs in Quillqueue",
        "A job that raises an exception goes back on its queue after a delay that doubles.",
        "Set the retry limit on the worker, or override it for one task in the decorator.",
        "Handlers must be safe to run twice, because a crash can lose the acknowledgement.",
        "Jobs that use up their attempts move to a dead letter list, where you can replay them.",
    ),
    "plumber": (
        "Haddow and Daughter Plumbing",
        "Our family firm mends leaks, clears drains and services boilers across Eastmere.",
        "You get a written price before we lift a spanner, and there is no charge for calling out.",
        "We also design and fit bathrooms, including level showers for people with poor mobility.",
        "Every installation is guaranteed for two years, covering both the parts and our labour.",
    ),
    "inn": (
        "The Gannet Inn, Port Selwick",
        "Twelve quiet bedrooms look over the harbour, a short stroll from the coastal path.",
        "Breakfast is included, and the kitchen serves the day's catch from six every evening.",
        "Dogs are welcome downstairs. There is a drying room and a locked shed for bicycles.",
        "Check in after three, and cancel without a fee until two days before you arrive.",
    ),
    "tomato": (
        "Why are my tomato leaves curling?",
        "The plants in my greenhouse looked fine until last week, when the top leaves rolled up.",
        "Mine did that in the hot spell. Open the vents early and water at the same time each day.",
        "Check where your compost came from too, since weedkiller can survive in horse manure.",
        "Thanks, both. I put up some shade netting and the new growth is already much flatter.",
    ),
    "inn_fr": (
        "L'auberge du Gannet, Port Selwick",
        "Douze chambres calmes donnent sur le port, à quelques pas du sentier côtier.",
        "Le petit déjeuner est compris, et la cuisine sert la pêche du jour chaque soir.",
        "Les chiens sont les bienvenus. Un séchoir et un abri à vélos sont à votre disposition.",
        "Arrivée dès quinze heures, annulation sans frais jusqu'à deux jours avant le séjour.",
    ),
    "pills": (
        "Buy cheap Vigorex online without a prescription",
        "Order generic Vigorex 100mg from a trusted online pharmacy at the lowest price.",
        "No prescription is needed, and discreet overnight shipping is free on ninety tablets.",
        "Compare Vigorex dosage, side effects and reviews before you buy pills online.",
        "Every returning customer gets bonus pills and a discount coupon for the next order.",
    ),
    "casino": (
        "Situs slot gacor hari ini Rajakilau88",
        "Rajakilau88 adalah situs slot online terpercaya dengan peluang menang paling tinggi.",
        "Daftar sekarang dan dapatkan bonus anggota baru dengan deposit hanya sepuluh ribu.",
        "Mainkan ratusan permainan kasino, togel dan taruhan bola dalam satu akun saja.",
        "Layanan pelanggan kami siap membantu penarikan dana selama dua puluh empat jam.",
    ),
    "replica": (
        "激安ブランド財布 通販専門店",
        "人気ブランドの財布とバッグを激安価格で販売しています。",
        "全品送料無料、新作も毎日入荷中です。",
        "最高級の素材を使用し、品質を三年間保証します。",
        "本日限定の特別セールをお見逃しなく。",
    ),
}
THINGS = (
    *("Wool socks", "Trail map case", "Steel flask", "Head torch", "Rain jacket", "Ash pole"),
    *("Camp stove", "Canvas rucksack", "Boot wax", "Fleece gloves", "Pocket compass", "Sun hat"),
    *("Down quilt", "Enamel mug", "Folding stool", "Water filter", "Dry bag", "Tent pegs"),
)
HEADLINES = (
    *("Library extends its weekend hours", "Rovers sign a teenage keeper", "Otters are back"),
    *("Night trains return in May", "Cider harvest breaks records", "Old cinema finds a buyer"),
    *("Nurses vote on pay offer", "Storm fells ancient oak", "Market moves to the quay"),
    *("Choir reaches national final", "Rents climb for a third year", "Lifeboat saves two anglers"),
    *("Solar farm plan withdrawn", "Roman coins found in field", "Lido reopens after repairs"),
)
LAYOUTS = {
    "blog": '<body class="home">{top}<header><nav>{nav}</nav></header><main><article><h1>{h1}</h1>'
    "{body}</article></main><aside>{side}</aside><footer>{foot}</footer>{end}</body>",
    "divs": '<body>{top}<div id="wrap"><div class="menu">{nav}</div><div class="row">'
    '<div class="col-8"><h1>{h1}</h1>{body}</div><div class="col-4">{side}</div></div>'
    '<div class="bottom">{foot}</div></div>{end}</body>',
    "table": '<body bgcolor="#ffffee">{top}<table width="760"><tr><td colspan="3"><h2>{h1}</h2>'
    "</td></tr><tr><td>{nav}</td><td>{body}</td><td>{side}</td></tr></table>"
    "<center><small>{foot}</small></center>{end}</body>",
    "shop": '<body>{top}<header>{nav}<form action="/find"><input name="q"></form></header><main>'
    '<section><img src="/hero.jpg" alt="{h1}"><h1>{h1}</h1>{body}<button>Buy now</button>'
    "</section><section>{side}</section></main><footer>{foot}</footer>{end}</body>",
    "docs": '<body>{top}<div role="navigation">{nav}{side}</div><div role="main"><h1>{h1}</h1>'
    '{body}</div><div role="contentinfo">{foot}</div>{end}</body>',
    "phone": "<body>{top}<details><summary>Menu</summary>{nav}</details><h1>{h1}</h1>{body}"
    '{side}<a href="#">Back to top</a>{end}</body>',
}
USUAL_LAYOUT = {"school": "table", "boots": "shop", "queue": "docs", "bridge": "blog"}
USUAL_LAYOUT |= {"bakery": "blog", "tomato": "table"}
MENU = ("Home", "About", "News", "Help", "Contact")
SHELL = (
    '<!doctype html><html lang="en"><head><title>{}</title><script defer src="/app.js"></script>'
    '</head><body><noscript>Please enable JavaScript.</noscript><div id="root"></div></body></html>'
)


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def prose(subject, count=4):
    return paragraphs(TEXT[subject][1 : count + 1])


def links(names, base=""):
    items = (f'<li><a href="{base}/{n.lower().replace(" ", "-")}">{n}</a></li>' for n in names)
    return f"<ul>{''.join(items)}</ul>"


def schema(kind, **fields):
    data = json.dumps({"@context": "https://schema.example", "@type": kind, **fields})
    return f'<script type="application/ld+json">{data}</script>'


def page(subject, layout=None, *, title=None, about=None, lang="en", head="", more="", **slots):
    """A whole page. `more` follows the body text, and `slots` fill the places in the layout."""
    name, first, *_ = TEXT[subject]
    parts = {"top": "", "side": "", "end": "", "h1": name, "nav": links(MENU)}
    parts |= {"body": prose(subject), "foot": 'All rights reserved. <a href="/privacy">Privacy</a>'}
    parts |= slots
    parts["body"] += more
    return (
        f'<!doctype html><html lang="{lang}"><head><meta charset="utf-8"><title>{title or name}'
        f'</title><meta name="description" content="{about or first}">'
        f'<link rel="stylesheet" href="/site.css">{head}</head>'
        f"{LAYOUTS[layout or USUAL_LAYOUT.get(subject, 'divs')].format(**parts)}</html>"
    )
