"""The console in real browsers. It is a package so that its tests share one browser, which ends with them."""
