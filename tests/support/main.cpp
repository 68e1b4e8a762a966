#define CATCH_CONFIG_MAIN // Version 3 ignores this, and has a library for it.
#include "catch.hpp"
