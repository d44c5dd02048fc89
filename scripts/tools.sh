# shellcheck shell=bash
# Finds or installs the programs that the tests need. Meant to be sourced from the repository's root.

tools_dir=${PAWL_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/pawl/tools}

have() { command -v "$1" >/dev/null; }

# Installs Debian packages when this user may; fails quietly otherwise.
apt_install() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    have apt-get || return 1
    if [[ $EUID != 0 ]]; then
        sudo -n true 2>/dev/null || return 1
        as_root=(sudo -n "${as_root[@]}")
    fi
    "${as_root[@]}" apt-get update -qq >&2 && "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >&2
}

# Installs conda-forge packages in the folder $1 of the tools, which needs no root.
conda_install() {
    local conda
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    "$conda" create -q -y -p "$tools_dir/$1" --override-channels -c conda-forge "${@:2}" >&2
}

# Unpacks Debian packages, and those of their dependencies that are missing, in the folder $1 of the tools.
apt_unpack() {
    have apt-get || return 1
    local root=$tools_dir/$1 deb
    local apt=(apt-get -qq -o "Dir::State::Lists=$root/lists" -o "Dir::Cache=$root/cache" -o Debug::NoLocking=1)
    mkdir -p "$root/lists/partial" "$root/cache/archives/partial"
    "${apt[@]}" update >&2 && "${apt[@]}" install -y --download-only --no-install-recommends "${@:2}" >&2 || return 1
    for deb in "$root"/cache/archives/*.deb; do dpkg-deb -x "$deb" "$root"; done
    rm -rf "$root/lists" "$root/cache"
}

give_up() {
    echo "cannot find or install $1; install it and run this again" >&2
    return 1
}

# Makes sure of the program $1, from the Debian package or the conda-forge package $2.
need() {
    export PATH="$PATH:$tools_dir/$1/bin"
    have "$1" || apt_install "$2" || conda_install "$1" "$2" || give_up "$1"
}

# Chromium and its WebDriver. Without root they are unpacked, and a wrapper finds their libraries.
need_browser() {
    local root=$tools_dir/browser program
    export PATH="$PATH:$root/bin"
    if have chromedriver || apt_install chromium chromium-driver; then return; fi
    apt_unpack browser chromium chromium-driver || give_up "Chromium and chromedriver"
    mkdir -p "$root/bin"
    for program in usr/lib/chromium/chromium usr/bin/chromedriver; do
        {
            echo '#!/bin/sh'
            echo "LD_LIBRARY_PATH='$(find "$root" -name '*.so*' -printf '%h\n' | sort -u | paste -sd:)'"
            echo "export LD_LIBRARY_PATH"
            echo "if [ -x '$root/$program' ]; then exec '$root/$program' \"\$@\"; else exec '/$program' \"\$@\"; fi"
        } >"$root/bin/${program##*/}"
        chmod +x "$root/bin/${program##*/}"
    done
}

# An independent Kafka-compatible broker, with durable storage. Building it takes several minutes, once.
need_nisshi() {
    export PATH="$PATH:$tools_dir/nisshi/bin"
    have nisshi || CARGO_PROFILE_DEV_DEBUG=false cargo install nisshi --version 0.8.1 --locked --debug \
        --ignore-rust-version --no-default-features --features dynostore,libsql --root "$tools_dir/nisshi"
}

find_postgres() {
    local folder
    for folder in "$(dirname "$(realpath "$(command -v initdb)" 2>/dev/null)")" "$(pg_config --bindir 2>/dev/null)" /usr/lib/postgresql/*/bin \
        "$tools_dir"/postgres/bin "$tools_dir"/postgres/usr/lib/postgresql/*/bin; do
        if [[ -x $folder/initdb && -x $folder/pg_ctl && -x $folder/pg_dump ]]; then
            echo "$folder"
            return
        fi
    done
    return 1
}

# Prints the folder of PostgreSQL's server programs.
need_postgres() {
    find_postgres && return
    apt_install postgresql || conda_install postgres postgresql || apt_unpack postgres postgresql ||
        { have brew && brew install postgresql >&2; } || true
    find_postgres || give_up PostgreSQL
}
