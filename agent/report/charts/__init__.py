"""Charts that code describes with `chart(...)`. One Vega-Lite spec serves the app and the pictures."""
