const LIGHT =
  'color-scheme: light; --page: #f5f6f8; --card: #fff; --ink: #1a2029; --soft: #566170; --line: #dbe0e7; --well: #eef1f5; --accent: #09657f; --on-accent: #fff; --tint: #e2f2f7;';
const DARK =
  'color-scheme: dark; --page: #11151b; --card: #1a2029; --ink: #e6eaf0; --soft: #9daaba; --line: #303a48; --well: #121720; --accent: #5ccbe8; --on-accent: #06222b; --tint: #16333e;';

export const STYLE = `
:root { ${LIGHT} --mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
@media (prefers-color-scheme: dark) { :root:not([data-theme=light]) { ${DARK} } }
:root[data-theme=dark] { ${DARK} }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
body { max-width: 1500px; margin: 0 auto; padding: 20px 24px 48px; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
header { display: flex; justify-content: space-between; align-items: start; gap: 16px; }
header p, h1 { margin: 0; overflow-wrap: anywhere; }
h1 { font-size: 26px; }
h2 { margin: 0 0 12px; font-size: 17px; overflow-wrap: anywhere; }
h3 { margin: 18px 0 8px; font-size: 14px; }
code, .name, .address, .value { font-family: var(--mono); font-size: 13px; }
small, figcaption, .hint, header code, dt { color: var(--soft); font-size: 13px; font-weight: 400; }
button { padding: 5px 12px; border: 1px solid var(--line); border-radius: 7px; background: var(--card); color: inherit; font: inherit; font-size: 13px; cursor: pointer; }
button:hover { border-color: var(--accent); }
section { margin-top: 16px; padding: 18px; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
summary { margin-top: 10px; color: var(--soft); font-size: 13px; cursor: pointer; }
#theme { flex: none; }
#said { position: absolute; clip-path: inset(50%); }
.brand { color: var(--accent); font-size: 12px; font-weight: 700; letter-spacing: .08em; text-transform: uppercase; }
.summary { margin: 14px 0 8px; overflow-wrap: anywhere; }
.columns { display: grid; grid-template-columns: minmax(0, 5fr) minmax(0, 6fr); gap: 0 16px; }

.method { color: var(--accent); font-weight: 700; }
.badge { display: inline-grid; place-items: center; min-width: 22px; height: 22px; padding: 0 5px; border-radius: 11px; background: var(--soft); color: var(--card); font: 700 12px system-ui, sans-serif; }
.chosen .badge { background: var(--accent); color: var(--on-accent); }
figure { margin: 16px 0 0; }
figcaption { margin-top: 4px; }
.shot { position: relative; isolation: isolate; overflow: hidden; border: 1px solid var(--line); border-radius: 10px; }
.shot img { display: block; width: 100%; height: auto; }
.outline { position: absolute; z-index: var(--level); border: 2px dashed #b4530a; border-radius: 4px; cursor: pointer; }
.outline.chosen { z-index: 3000; border: 3px solid #0b87a8; background: #0b87a81a; pointer-events: none; }
.region.badge { position: absolute; z-index: 4000; border: 1px solid #fff; background: #b4530a; color: #fff; }
.region.chosen { background: #09657f; }
.details { position: sticky; top: 0; align-self: start; max-height: 100vh; padding-bottom: 8px; overflow: auto; }
.entries { display: grid; gap: 6px; max-height: 70vh; margin: 12px -5px 0; padding: 5px; overflow: auto; }
.entries button { display: grid; grid-template-columns: auto minmax(0, 1fr); align-items: center; gap: 0 10px; padding: 8px 12px; text-align: left; }
.entries .badge { grid-row: span 2; }
.entries .name, .entries small, .address { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
[aria-selected=true] { border-color: var(--accent); background: var(--tint); }
.languages { display: flex; gap: 6px; margin-bottom: 8px; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); align-items: baseline; gap: 4px 16px; margin: 0; }
dd { margin: 0; font-size: 14px; overflow-wrap: anywhere; }
.code { position: relative; }
pre { max-height: 360px; margin: 0; padding: 11px 90px 11px 14px; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere; border: 1px solid var(--line); border-radius: 8px; background: var(--well); }
.copy { position: absolute; top: 7px; right: 8px; }
.scroller { overflow: auto; border: 1px solid var(--line); border-radius: 8px; }
.tall { max-height: 460px; }
table { width: 100%; border-collapse: collapse; font-size: 13px; }
th, td { max-width: 340px; padding: 5px 10px; overflow: hidden; text-align: left; text-overflow: ellipsis; white-space: nowrap; }
th { position: sticky; top: 0; background: var(--well); }
td { border-top: 1px solid var(--line); }
td details { max-width: 320px; white-space: pre-wrap; overflow-wrap: anywhere; }
td details[open] { min-width: 320px; }
td summary { margin: 0; overflow: hidden; color: inherit; text-overflow: ellipsis; white-space: nowrap; }
summary h2 { display: inline; color: var(--ink); }
section > details > summary { margin: 0; }
.requests label { display: block; margin-bottom: 8px; font-size: 13px; }
.requests:not(:has(:checked)) .asset { display: none; }
.axis { display: flex; justify-content: space-between; font-weight: 400; }
.waterfall td.track { background: linear-gradient(to right, var(--line) 1px, transparent 1px) 10px 0 / calc(25% - 5px) 100%; }
.waterfall .address { max-width: 34vw; }
.waterfall .asset, .waterfall .analytics { color: var(--soft); }
.waterfall .chosen { background: var(--tint); }
.track { width: 40%; min-width: 160px; }
td.track span { display: block; min-width: 3px; height: 10px; border-radius: 2px; background: var(--soft); }
.data td.track span { background: var(--accent); }
.editor { width: 100%; } .editor td { padding: 3px 6px; overflow: visible; } .editor th { position: static; padding: 5px 6px; }
.editor .name { max-width: 170px; overflow: hidden; }
.editor input[type=text], .editor select { width: 100%; min-width: 90px; padding: 4px 6px; border: 1px solid var(--line); border-radius: 6px; background: var(--card); color: inherit; font: inherit; }
.editor input[type=checkbox] { width: 18px; height: 18px; accent-color: var(--accent); vertical-align: middle; }
.editor button { padding: 3px 9px; } .editor [aria-disabled=true] { opacity: .4; cursor: default; }
.editor [aria-invalid=true], .warning { border-color: #c2410c; color: #c2410c; }
.warning { margin: 8px 0; overflow-wrap: anywhere; } .warning:empty { display: none; }
.leads { max-height: 360px; overflow: auto; margin: 10px 0 0; padding: 0; list-style: none; overflow-wrap: anywhere; }
.leads li + li { margin-top: 4px; }
@media (max-width: 900px) {
  body { padding: 12px; }
  section { padding: 12px; }
  pre { padding: 40px 10px 10px; }
  .columns { grid-template-columns: minmax(0, 1fr); }
  .details { position: static; max-height: none; min-height: 70vh; overflow: visible; }
  .entries { max-height: 30vh; }
  .waterfall, .waterfall tbody, .waterfall thead { display: block; }
  .waterfall tr { display: grid; grid-template-columns: auto auto auto 1fr; border-top: 1px solid var(--line); }
  .waterfall td { padding: 2px 10px; border: 0; }
  .waterfall thead { position: sticky; top: 0; }
  .waterfall th:not(.track) { display: none; }
  .waterfall .address, .waterfall .track { grid-column: 1 / -1; width: auto; max-width: none; }
  .waterfall .address { order: -1; white-space: normal; overflow-wrap: anywhere; max-height: 4.6em; }
}
`;
