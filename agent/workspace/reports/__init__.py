"""Reports: several answers under one title, and their later editions."""
