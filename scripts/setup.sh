# shellcheck shell=bash
# Shared by the scripts. On Debian 12 or 13 they install what they need, and elsewhere they name it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Otherwise each file that the cache lacks is preprocessed twice.
export CCACHE_DEPEND=1

as_root() {
  if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    # Nothing here can tell what is installed, so the list is shown only if the script fails.
    needed+=("$@")
    trap '(($?)) && echo "Without apt, install what Debian calls: ${needed[*]}" >&2' EXIT
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null &&
    return
  echo "Couldn't install them. As root, run: apt-get install ${missing[*]}" >&2
  exit 1
}

install_compile_packages() {
  install_packages g++ cmake ninja-build ccache libabsl-dev libboost-dev libcaf-dev libcli11-dev libcsv-dev \
    libfmt-dev libhiredis-dev libjemalloc-dev libjs-chart.js libmsgpack-cxx-dev libmysqlcppconn-dev libspdlog-dev \
    libssl-dev libtomlplusplus-dev liburiparser-dev libzstd-dev prometheus-cpp-dev rapidjson-dev \
    tzdata "$@"
}

# With the private server.
install_build_packages() {
  install_compile_packages mariadb-server-core mariadb-client-core "$@"
}

install_test_packages() {
  install_build_packages libgtest-dev libgmock-dev libmariadb-dev mariadb-client redis-server prometheus curl nodejs \
    iproute2 openssl python3 python3-jsonschema python3-pymysql python3-yaml strace time zstd
}

install_lint_packages() {
  install_test_packages
  install_packages clang-format clang-tidy flake8 git mypy python3-typeshed shellcheck
}

# Puts the tools of tests/clients/package.json in build/node, and on the PATH. It needs npm.
install_node_tools() {
  local home=$root/build/node
  mkdir -p "$home"
  cp "$root/tests/clients/package.json" "$home"
  flock "$home" npm install --prefix "$home" --no-audit --no-fund --no-package-lock --loglevel error >/dev/null
  PATH=$home/node_modules/.bin:$PATH
}

# Sets BURSAR_MYSQLD, unless it is set. Debian has no MySQL, so this needs micromamba.
install_mysql() {
  local home=$root/build/mysql
  [[ -n ${BURSAR_MYSQLD:-} || -x $home/bin/mysqldump ]] ||
    micromamba create --yes --quiet --prefix "$home" --override-channels -c conda-forge mysql-server=8.4 mysql-client=8.4
  export BURSAR_MYSQLD=${BURSAR_MYSQLD:-$home/bin/mysqld}
}

stage() {
  echo "== $1 (at $SECONDS s)"
}

# configure PRESET [OPTION]...   BURSAR_WERROR=ON makes warnings errors.
configure() {
  mkdir -p "$root/build/$1"
  flock "$root/build/$1" cmake -S "$root" --log-level=WARNING --preset "$@" \
    -DBURSAR_WERROR="${BURSAR_WERROR:-OFF}" >/dev/null
}

# build FOLDER [TARGET]
build() {
  flock "$root/build/$1" ninja -C "$root/build/$1" -j "$(nproc)" "${@:2}"
}
