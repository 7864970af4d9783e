# shellcheck shell=bash
# Installs tools on demand. Source it from the repository root.

# apt_install PACKAGE...
apt_install() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update
    "${as_root[@]}" apt-get install --yes --no-install-recommends "$@"
}

# use_venv FOLDER REQUIREMENTS: puts a Python environment that meets REQUIREMENTS first on PATH.
use_venv() {
    local folder=$1 requirements=$2
    # The copy is made last, so an interrupted installation is redone.
    if ! cmp --silent "$requirements" "$folder/requirements.txt"; then
        python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
        python3 -m venv --clear "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
        cp "$requirements" "$folder/requirements.txt"
    fi
    PATH=$PWD/$folder/bin:$PATH
}
