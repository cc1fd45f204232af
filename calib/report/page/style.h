#ifndef TARE_CALIB_REPORT_PAGE_STYLE_H_
#define TARE_CALIB_REPORT_PAGE_STYLE_H_

#include <string_view>

namespace tare::page {

inline constexpr std::string_view kStyleSheet = R"css(
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5b6675; --rule: #dde2e9; --paper: #fff;
  --panel: #f4f6f9; --first: #1f6fd0; --second: #d9730d; --shade: #1f6fd026; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #9aa5b4; --rule: #333c49;
  --paper: #14181f; --panel: #1d232c; --first: #62a5f5; --second: #f0a050; --shade: #62a5f533; } }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 72rem; padding: 1.25rem 1rem 3rem; color: var(--ink);
  background: var(--paper); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 1.75rem 0 .4rem; }
p { margin: .3rem 0; max-width: 52rem; }
.note, figcaption, summary { color: var(--faint); font-size: .87rem; }
.warning { border-left: 3px solid var(--second); padding: .3rem .7rem; background: var(--panel); }
.columns { display: grid; gap: 0 2.5rem;
  grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }
.columns svg { max-width: 34rem; }
.cards, .plots { display: grid; gap: .8rem; margin: .6rem 0; padding: 0;
  grid-template-columns: repeat(auto-fill, minmax(min(15rem, 100%), 1fr)); }
.cards { grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); }
.cards li { list-style: none; background: var(--panel); border-radius: 6px; padding: .5rem .8rem; }
pre { margin: .4rem 0; white-space: pre-wrap; font: .85rem/1.4 ui-monospace, monospace; }
figure { margin: 0; }
figcaption b { display: block; color: var(--ink); font-weight: 500; }
.plots figure { display: flex; flex-direction: column; justify-content: flex-end; }
summary { cursor: pointer; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .45rem; border-bottom: 1px solid var(--rule); text-align: right;
  overflow-wrap: normal; }
td { white-space: nowrap; }
th { color: var(--faint); font-weight: 500; position: sticky; top: 0; background: var(--paper); }
tr > :first-child { text-align: left; white-space: normal; overflow-wrap: anywhere;
  min-width: 7rem; padding-left: 0; }
.words td, .words th { text-align: left; }
.words td:last-child { white-space: normal; min-width: 6rem; }
.scroll { max-height: 28rem; overflow: auto; font-size: .87rem; margin-top: .6rem; }
.bar { display: inline-block; height: .6rem; margin-right: .4rem; background: var(--second); }
svg { display: block; width: 100%; height: auto; }
svg text { fill: var(--faint); font-size: 12px; }
.grid { stroke: var(--rule); }
.axis { stroke: var(--faint); }
.first { --mark: var(--first); }
.second { --mark: var(--second); }
.shade { --mark: var(--shade); }
.level { --mark: var(--faint); stroke-dasharray: 4 3; }
.line { fill: none; stroke: var(--mark); stroke-width: 1.6; stroke-linejoin: round; }
.dot, .band { fill: var(--mark); }
.key::before { content: ""; display: inline-block; width: .7em; height: .7em; margin-right: .35em;
  border-radius: 2px; background: var(--mark); }
.key { margin-right: 1em; white-space: nowrap; }
@media (max-width: 34rem) { .wide { display: none; } th, td { padding: .25rem; } }
)css";

}  // namespace tare::page

#endif  // TARE_CALIB_REPORT_PAGE_STYLE_H_
