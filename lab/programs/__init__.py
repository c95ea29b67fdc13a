"""Small programs that the lab starts on its own hosts, where no standard tool does the job."""
