"""The companion package of the function-calling course."""
