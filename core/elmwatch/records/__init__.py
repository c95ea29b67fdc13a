"""Flow logs as views, so that they get the host context and the incidents that packets get."""
