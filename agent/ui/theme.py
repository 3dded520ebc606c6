"""Colours and type, light and dark. Fonts are Streamlit's own or the system's: none is fetched."""

_CJK = "'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC'"
_SHARED = {
    "font": f"Source Sans, {_CJK}, sans-serif",
    "baseRadius": "0.5rem",
    "headingFontSizes": ["2rem", "1.4rem", "1.1rem", "1rem", "1rem", "1rem"],
    "headingFontWeights": [700, 600, 600, 600, 600, 600],
    "codeFontSize": "0.82rem",
    "metricValueFontSize": "1.9rem",
    "showSidebarBorder": True,
}
COLOURS = {  # light, dark
    "primaryColor": ("#0f766e", "#14968a"),
    "backgroundColor": ("#ffffff", "#12171c"),
    "secondaryBackgroundColor": ("#f1f4f5", "#1f272f"),
    "textColor": ("#1b252c", "#e4e9ed"),
    "borderColor": ("#dbe1e4", "#323d47"),
    "yellowTextColor": ("#713f12", "#fde68a"),
    "yellowBackgroundColor": ("#fef3c7", "#42330f"),
    "sidebar.backgroundColor": ("#f6f8f8", "#171e24"),
    "sidebar.secondaryBackgroundColor": ("#ffffff", "#12171c"),
}

# Drawn here because Streamlit would fetch a Material or emoji icon from another host.
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" '
    'fill="#0f766e"/><path d="M6 11h20M6 21h20" stroke="#fff" stroke-width="1.5"/><g fill="#fff">'
    '<circle cx="11" cy="11" r="3.4"/><circle cx="21" cy="21" r="3.4"/></g></svg>'
)

STYLE = """<style>
[data-testid=stMainBlockContainer], [data-testid=stBottomBlockContainer] { max-width: 64rem; }
[data-testid=stMainBlockContainer] { padding: 4rem 2rem 1.5rem; }
[data-testid=stBottomBlockContainer] { padding: .5rem 2rem 1.25rem; }
[data-testid=stSidebarHeader] { height: 2rem; margin-bottom: 0; }
[data-testid=stSidebarUserContent] { padding-bottom: 1rem; }
[data-testid=stCaptionContainer] { opacity: .78; }
[data-testid=stChatMessage] { padding: .6rem .75rem; }
[data-testid=stChatMessageAvatarCustom] { color: #14968a; }
[data-testid=stImage] img { border-radius: .5rem; background: white; padding: .4rem; }
[data-testid=stSidebar] hr { margin: .25rem 0; }
[data-testid=stStatusWidget] { display: none; }
/* The grid's own download holds only the rows shown, and does not guard against formulas. Export does. */
[data-testid=stElementToolbarButton]:has([aria-label="Download as CSV"]) { display: none; }
/* A chart's own table and menu show its spec's fields, and not the user's columns. */
[class*=st-key-live-chart] [data-testid=stElementToolbar], .vega-embed summary { display: none; }
[class*=st-key-menu] button { border: 0; padding: .2rem .6rem; min-height: 2.1rem; }
[class*=st-key-menu] button > div { justify-content: flex-start; text-align: left; }
[class*=st-key-menu] button[kind=secondary] { background: #14968a26; }
.language-diff .token { color: inherit !important; }
.language-diff .inserted { background: #22c55e33; }
.language-diff .deleted { background: #ef444430; }
[class*=st-key-panel-] { scroll-margin: 7rem 0 10rem; }
[class*=st-key-method] { border-left: 2px solid #14968a55; padding-left: .9rem; }
[class*=st-key-small] [data-testid=stCaptionContainer] { margin-bottom: .3rem; }
.st-key-menu-conversations { max-height: max(9rem, 100vh - 36rem); overflow-y: auto; }
.st-key-menu-conversations [data-testid=stCaptionContainer] { margin: .4rem .6rem -.9rem; }
[class*=st-key-turn-] { scroll-margin-top: 4rem; }
[data-testid=stElementContainer]:has(.script) { display: none; }
/* Room for the latest question to stand at the top while its answer grows. */
.st-key-turns > :has(+ * .scroller) { min-height: calc(100vh - 15rem); }
[class*=st-key-steps] summary { pointer-events: none; }
[class*=st-key-steps] summary [data-testid=stIconMaterial] { display: none; }
[class*=st-key-editor] textarea { font: .85rem/1.5 "Source Code Pro", monospace; }
[class*=st-key-prose] :is(p, li) { font-size: 1.08rem; }
[class*=st-key-doubts] [data-testid=stAlertContainer] { border-left: .3rem solid #d97706; }
[class*=st-key-small] :is(p, li) { font-size: .9rem; }
[class*=st-key-small] :is(p, ul) { margin-bottom: .1rem; }
[class*=st-key-small] [data-testid=stMarkdownContainer] { margin-bottom: 0; }
/* The dark theme's own green is for text: white on it is too faint. */
button[kind^=primary]:enabled { background: #0f766e; border-color: #0f766e; }
@media (max-width: 640px) {
  [data-testid=stMainBlockContainer] { padding-inline: .75rem; }
  [data-testid=stBottomBlockContainer] { padding: .25rem .75rem .5rem; }
  [data-testid=stElementToolbar] { display: none; }
  /* The composer's options share one low row, and "Follows" takes the width that is left. */
  [data-testid=stBottomBlockContainer] > [data-testid=stVerticalBlock] { gap: .4rem; }
  [data-testid=stChatInput] > div { padding: .35rem .4rem .35rem .6rem; }
  .st-key-options { flex-wrap: nowrap; gap: .5rem; }
  .st-key-options > * { flex: none; }
  .st-key-options > :nth-child(3) { flex: 1 1 0; min-width: 0; }
  .st-key-options :is(p, input) { font-size: .8rem; line-height: 1.05; }
  .st-key-options [role=group]:has(> input) { height: 2rem; }
  .st-key-effort button { padding-inline: .45rem; }
  .st-key-review label { align-items: center; gap: .3rem; }
  .st-key-review p { display: block; width: 3.3rem; white-space: normal; }
  [data-testid=stSelectboxVirtualDropdown] { min-width: calc(100vw - 1.5rem); }
}
</style>"""


def theme_options() -> dict[str, object]:
    options: dict[str, object] = {f"theme.{name}": value for name, value in _SHARED.items()}
    for name, (light, dark) in COLOURS.items():
        options |= {f"theme.light.{name}": light, f"theme.dark.{name}": dark}
    return options
