from classroom.room.command import main
from coursekit import advice

main(prog_name=advice.command("room"))
