import os

# Any call that would start Ray, whose start-up looks for outside addresses, raises instead.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
