# `make install` takes over the settings that the last build was given, unless it is given others.
# Otherwise `sudo make install` after `make CFLAGS=-O3` would build all again, as root, with -O2.

SETTINGS = CC AR CFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH \
           BLAS THREADS UTF8PROC ZSTD ZLIB PNG JPEG STB SNDFILE SOXR WERROR ASSERTIONS SANITIZE

# One word for the shell.
quote = '$(subst ','\'',$1)'

is_given = $(filter command environment override,$(origin $1))

save_settings = printf '%s\n' $(foreach name,$(SETTINGS),$(if $(call is_given,$(name)), \
    'ifeq ($$(call is_given,$(name)),)' \
    'override define $(name)' $(call quote,$(value $(name))) endef \
    endif)) >$(BUILD)/last-settings.mk

ifneq ($(filter install,$(MAKECMDGOALS)),)
-include $(BUILD)/last-settings.mk
endif
